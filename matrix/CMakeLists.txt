file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
verigate_module(matrix ${sources})
target_link_libraries(verigate_matrix PRIVATE PkgConfig::yaml_cpp PkgConfig::re2 Poco::Foundation)
