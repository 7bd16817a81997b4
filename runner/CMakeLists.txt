file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli/main[.]cpp$")
verigate_module(runner ${sources})
target_compile_definitions(verigate_runner PRIVATE VERIGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(verigate_runner
  PUBLIC verigate::matrix verigate::sandbox verigate::receipts
  PRIVATE PkgConfig::git2 PkgConfig::re2 Poco::Foundation CLI11::CLI11 Threads::Threads)

add_executable(verigate cli/main.cpp)
target_link_libraries(verigate PRIVATE verigate::runner)
set_target_properties(verigate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
