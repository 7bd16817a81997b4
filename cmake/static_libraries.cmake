# The targets of libraries.cmake, as the archives that ci/release/libraries.sh has gathered.
set(archives ${VERIGATE_STATIC_LIBRARIES}/lib)
include_directories(SYSTEM ${VERIGATE_STATIC_LIBRARIES}/include)
add_compile_options(-ffunction-sections -fdata-sections)
# The C library is among them, so that both architectures have its latest fixes.
add_link_options(-B${archives} -L${archives} -Wl,--gc-sections)

function(static_library target)
  add_library(${target} INTERFACE IMPORTED)
  list(TRANSFORM ARGN REPLACE ".+" "${archives}/lib\\0.a")
  target_link_libraries(${target} INTERFACE ${ARGN})
endfunction()

static_library(OpenSSL::Crypto crypto)
static_library(PkgConfig::yaml_cpp yaml-cpp)
static_library(PkgConfig::re2 re2)
static_library(PkgConfig::seccomp seccomp)
static_library(PkgConfig::git2 git2 mbedtls mbedx509 mbedcrypto http_parser ssh2 crypto pcre2-8 z)
foreach(part Foundation JSON Net XML)
  static_library(Poco::${part} Poco expat pcre)
  target_compile_definitions(Poco::${part} INTERFACE POCO_UNBUNDLED)
endforeach()
set(seccomp_LDFLAGS -L${archives} -lseccomp)

# Kerberos has no archive, and libgit2 calls it only to connect, which we never do. For the two
# wrapped calls, see runner/cli/static_program.cpp.
foreach(symbol GSS_C_NT_HOSTBASED_SERVICE gss_delete_sec_context gss_display_status gss_import_name
        gss_indicate_mechs gss_init_sec_context gss_release_buffer gss_release_name
        gss_release_oid_set)
  target_link_options(PkgConfig::git2 INTERFACE -Wl,--defsym=${symbol}=abort)
endforeach()
target_link_options(PkgConfig::git2 INTERFACE
  -Wl,--wrap=git_mbedtls_stream_global_init -Wl,--wrap=git_transport_ssh_global_init)
