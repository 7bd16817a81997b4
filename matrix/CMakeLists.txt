verigate_module(matrix
  canonical.cpp document.cpp encoding.cpp error.cpp fields.cpp loader.cpp settings.cpp
  suggest.cpp values.cpp)
target_link_libraries(verigate_matrix PRIVATE PkgConfig::yaml_cpp PkgConfig::re2 Poco::Foundation)
