cmake_minimum_required(VERSION 3.22)
project(verigate VERSION 0.1.0 LANGUAGES C CXX)

option(VERIGATE_TESTS "Build the test suite" OFF)
option(VERIGATE_WERROR "Treat compiler warnings as errors" OFF)
option(VERIGATE_BATCH "Compile the end-to-end tests, and a sanitized runner, several files at once" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers
                    -fstack-protector-strong $<$<BOOL:${VERIGATE_WERROR}>:-Werror>)
# GCC 12 sees an overlap in std::string's own operator+ (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS)

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(Poco REQUIRED COMPONENTS Foundation JSON Net XML)
find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(yaml_cpp REQUIRED IMPORTED_TARGET yaml-cpp)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET libgit2)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

function(verigate_module name)
  add_library(verigate_${name} STATIC ${ARGN})
  add_library(verigate::${name} ALIAS verigate_${name})
  set_target_properties(verigate_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(verigate_${name} PUBLIC cxx_std_20)
  target_include_directories(verigate_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # Reading these again for every file would be a third of the build.
  target_precompile_headers(verigate_${name} PRIVATE
    <algorithm> <chrono> <filesystem> <functional> <map> <memory> <set> <span> <variant>
    ${precompiled})
endfunction()

string(REGEX MATCH "-fsanitize=" sanitized "${CMAKE_CXX_FLAGS}")

# For programs that run inside a sandbox, where a sanitizer's runtime cannot.
function(verigate_never_sanitize target)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endfunction()

add_subdirectory(matrix)
add_subdirectory(sandbox)
add_subdirectory(receipts)
add_subdirectory(runner)
include(ci/install.cmake)

if(VERIGATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
