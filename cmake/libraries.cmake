# The distribution's libraries.
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(Poco REQUIRED COMPONENTS Foundation JSON Net XML)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml_cpp REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET libgit2)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
