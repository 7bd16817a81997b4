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
static_library(PkgConfig::git2 git2 mbedcrypto http_parser pcre2-8 z)
foreach(part Foundation JSON Net XML)
  static_library(Poco::${part} Poco expat pcre)
  target_compile_definitions(Poco::${part} INTERFACE POCO_UNBUNDLED)
endforeach()
set(seccomp_LDFLAGS -L${archives} -lseccomp)
