# The helper program, which native/embedded.cpp puts in the library.
file(GLOB init_sources CONFIGURE_DEPENDS init/*.cpp init/broker/*.cpp)
add_executable(verigate_init ${init_sources} os/cgroups.cpp os/fd.cpp os/message.cpp
               os/mount_table.cpp os/sockets.cpp)
verigate_batch(verigate_init)
target_include_directories(verigate_init PRIVATE ${PROJECT_SOURCE_DIR})
target_precompile_headers(verigate_init PRIVATE <algorithm> <chrono> <functional> <map> <memory> <set>)
# By name, so that a static link takes the archive.
target_link_libraries(verigate_init PRIVATE ${seccomp_LDFLAGS} Threads::Threads)
target_include_directories(verigate_init SYSTEM PRIVATE ${seccomp_INCLUDE_DIRS})
verigate_never_sanitize(verigate_init)
target_link_options(verigate_init PRIVATE -s -Wl,--gc-sections)
set(helper_file ${CMAKE_CURRENT_BINARY_DIR}/verigate_init)

# It starts once per check, and a static program starts faster.
include(CheckLinkerFlag)
check_linker_flag(CXX "-static;-fno-sanitize=all;${seccomp_LDFLAGS}" VERIGATE_CAN_LINK_STATICALLY)
if(VERIGATE_CAN_LINK_STATICALLY)
  target_link_options(verigate_init PRIVATE -static)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp container/*.cpp native/*.cpp os/*.cpp proxy/*.cpp)
verigate_module(sandbox ${sources} init/protocol.cpp)
target_link_libraries(verigate_sandbox
  PRIVATE PkgConfig::re2 PkgConfig::seccomp Poco::Net Threads::Threads)
add_dependencies(verigate_sandbox verigate_init)
set_source_files_properties(native/embedded.cpp PROPERTIES
  OBJECT_DEPENDS ${helper_file} SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_DEFINITIONS "VERIGATE_HELPER_FILE=\"${helper_file}\"")
