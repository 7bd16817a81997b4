# Loading some twenty shared libraries takes longer than a sandbox does. So the program in the build
# folder has them linked in, where their archives serve. The installed one does not, so that it gets
# the system's security updates.
include(CheckCXXSourceRuns)
include(CMakePushCheckState)

set(archives ${git2_STATIC_LIBRARIES} ${re2_LIBRARIES} ${yaml_cpp_LIBRARIES} crypto)
list(FILTER archives EXCLUDE REGEX "^(c|m|dl|rt|pthread)$")
list(TRANSFORM archives PREPEND -l)
set(linked_in -Wl,-Bstatic ${archives} -Wl,-Bdynamic)

# Kerberos has no archive, and libgit2 calls it only to connect, which we never do.
foreach(symbol GSS_C_NT_HOSTBASED_SERVICE gss_delete_sec_context gss_display_status gss_import_name
        gss_indicate_mechs gss_init_sec_context gss_release_buffer gss_release_name
        gss_release_oid_set)
  list(APPEND linked_in -Wl,--defsym=${symbol}=0)
endforeach()

cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LIBRARIES ${linked_in} Threads::Threads ${CMAKE_DL_LIBS})
check_cxx_source_runs([[
  #include <git2.h>
  #include <re2/re2.h>
  #include <yaml-cpp/yaml.h>
  int main() { return git_libgit2_init() < 0 || !RE2("a").ok() || !YAML::Load("a"); }
]] VERIGATE_LINK_IN)
cmake_pop_check_state()

if(VERIGATE_LINK_IN)
  target_compile_definitions(verigate PRIVATE VERIGATE_LINK_IN)
  target_link_options(verigate PRIVATE -Wl,--as-needed -Wl,--gc-sections
    -Wl,--wrap=git_mbedtls_stream_global_init -Wl,--wrap=git_transport_ssh_global_init)
  target_link_libraries(verigate PRIVATE $<TARGET_FILE:verigate_runner> $<TARGET_FILE:verigate_matrix>
    $<TARGET_FILE:verigate_receipts> ${linked_in})
endif()
