add_library(verigate_sandbox_shared OBJECT
  init/protocol.cpp os/cgroups.cpp os/fd.cpp os/message.cpp os/mount_table.cpp)
target_include_directories(verigate_sandbox_shared PUBLIC ${PROJECT_SOURCE_DIR})

# The helper program, which native/helper.cpp embeds in the library.
add_executable(verigate_init
  init/cgroups.cpp init/inheritance.cpp init/init.cpp init/landlock.cpp init/limits.cpp
  init/main.cpp init/mount_flags.cpp init/mounts.cpp init/network.cpp init/privileges.cpp
  init/processes.cpp init/terminal.cpp)
target_link_libraries(verigate_init PRIVATE verigate_sandbox_shared)
target_link_options(verigate_init PRIVATE -s -Wl,--gc-sections)
set(helper_file ${CMAKE_CURRENT_BINARY_DIR}/verigate_init)

# It starts once per check, and a static program starts faster.
include(CheckLinkerFlag)
check_linker_flag(CXX -static VERIGATE_CAN_LINK_STATICALLY)
if(VERIGATE_CAN_LINK_STATICALLY)
  target_link_options(verigate_init PRIVATE -static)
endif()

verigate_module(sandbox
  backend.cpp clean_config.cpp credentials.cpp default_policy.cpp environment.cpp limits.cpp
  path_rules.cpp toolchains.cpp variables.cpp
  native/helper.cpp native/host_sockets.cpp native/id_maps.cpp native/mount_plan.cpp
  native/namespaces_backend.cpp native/seccomp_filter.cpp native/streams.cpp
  native/supervisor.cpp native/unconfined_backend.cpp
  os/paths.cpp os/spawn.cpp $<TARGET_OBJECTS:verigate_sandbox_shared>)
target_link_libraries(verigate_sandbox PRIVATE PkgConfig::re2 PkgConfig::seccomp)
add_dependencies(verigate_sandbox verigate_init)
set_source_files_properties(native/helper.cpp PROPERTIES
  OBJECT_DEPENDS ${helper_file} COMPILE_DEFINITIONS VERIGATE_HELPER_FILE="${helper_file}")
