add_library(verigate_sandbox_shared OBJECT
  init/protocol.cpp os/cgroups.cpp os/fd.cpp os/message.cpp os/mount_table.cpp)
target_include_directories(verigate_sandbox_shared PUBLIC ${PROJECT_SOURCE_DIR})

# The helper program, which native/embedded.cpp puts in the library.
file(GLOB init_sources CONFIGURE_DEPENDS init/*.cpp)
list(FILTER init_sources EXCLUDE REGEX "/protocol[.]cpp$")
add_executable(verigate_init ${init_sources})
target_link_libraries(verigate_init PRIVATE verigate_sandbox_shared)
target_link_options(verigate_init PRIVATE -s -Wl,--gc-sections)
set(helper_file ${CMAKE_CURRENT_BINARY_DIR}/verigate_init)

# It starts once per check, and a static program starts faster.
include(CheckLinkerFlag)
check_linker_flag(CXX -static VERIGATE_CAN_LINK_STATICALLY)
if(VERIGATE_CAN_LINK_STATICALLY AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  target_link_options(verigate_init PRIVATE -static)
endif()

add_library(verigate_proxy MODULE proxy/module/requests.cpp proxy/module/server.cpp)
target_include_directories(verigate_proxy PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(verigate_proxy PRIVATE Poco::Net)
target_link_options(verigate_proxy PRIVATE -s)
set_target_properties(verigate_proxy PROPERTIES CXX_VISIBILITY_PRESET hidden)
set(proxy_file ${CMAKE_CURRENT_BINARY_DIR}/libverigate_proxy.so)

file(GLOB sources CONFIGURE_DEPENDS *.cpp native/*.cpp proxy/*.cpp)
verigate_module(sandbox ${sources} os/paths.cpp os/remove.cpp os/spawn.cpp os/temporary_folder.cpp
  $<TARGET_OBJECTS:verigate_sandbox_shared>)
target_link_libraries(verigate_sandbox
  PRIVATE PkgConfig::re2 PkgConfig::seccomp Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(verigate_sandbox verigate_init verigate_proxy)
set_source_files_properties(native/embedded.cpp PROPERTIES
  OBJECT_DEPENDS "${helper_file};${proxy_file}" SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS "VERIGATE_HELPER_FILE=\"${helper_file}\";VERIGATE_PROXY_FILE=\"${proxy_file}\"")
