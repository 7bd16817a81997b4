file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/(main|offline)[.]cpp$")
set(precompiled <future> [["matrix/matrix.hpp"]] [["receipts/record.hpp"]] [["sandbox/backend.hpp"]]
  [["runner/fingerprint/baseline.hpp"]])
verigate_module(runner ${sources})
# A folder at a time, this takes far less. The program that ships is compiled file by file.
if(sanitized AND VERIGATE_BATCH)
  set_target_properties(verigate_runner PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder ${folder} NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endif()
target_compile_definitions(verigate_runner PRIVATE VERIGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(verigate_runner
  PUBLIC verigate::matrix verigate::sandbox verigate::receipts
  PRIVATE PkgConfig::git2 PkgConfig::re2 Poco::Foundation CLI11::CLI11 Threads::Threads)

add_executable(verigate cli/main.cpp cli/offline.cpp)
if(NOT CMAKE_CROSSCOMPILING AND NOT sanitized)
  include(linked_in.cmake)
endif()
target_link_libraries(verigate PRIVATE verigate::runner)
set_target_properties(verigate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(verigate_installed cli/main.cpp cli/offline.cpp)
target_link_libraries(verigate_installed PRIVATE verigate::runner)
set_target_properties(verigate_installed PROPERTIES OUTPUT_NAME verigate)
