file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/(main|offline|static_program)[.]cpp$")
set(precompiled <future> [["matrix/matrix.hpp"]] [["receipts/record.hpp"]] [["sandbox/backend.hpp"]]
  [["runner/fingerprint/baseline.hpp"]])
verigate_module(runner ${sources})
target_compile_definitions(verigate_runner PRIVATE VERIGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(verigate_runner
  PUBLIC verigate::matrix verigate::sandbox verigate::receipts
  PRIVATE PkgConfig::git2 PkgConfig::re2 Poco::Foundation CLI11::CLI11 Threads::Threads)

add_executable(verigate cli/main.cpp)
target_link_libraries(verigate PRIVATE verigate::runner)
set_target_properties(verigate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(VERIGATE_STATIC_LIBRARIES)
  target_sources(verigate PRIVATE cli/static_program.cpp)
  target_link_options(verigate PRIVATE -static-pie -Wl,-z,now
    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-Wl,-z,pack-relative-relocs>)
else()
  target_sources(verigate PRIVATE cli/offline.cpp)
endif()
