cmake_minimum_required(VERSION 3.22)
project(verigate VERSION 0.1.0 LANGUAGES C CXX)

option(VERIGATE_TESTS "Build the test suite" OFF)
option(VERIGATE_WERROR "Treat compiler warnings as errors" OFF)
option(VERIGATE_BATCH "Compile several files at once" ON)
set(VERIGATE_STATIC_LIBRARIES "" CACHE PATH "The libraries of the static program; see ci/release/")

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
# So that a build gives the same bytes wherever it is made.
foreach(folder ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${VERIGATE_STATIC_LIBRARIES})
  add_compile_options(-ffile-prefix-map=${folder}=.)
endforeach()

find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
if(VERIGATE_STATIC_LIBRARIES)
  include(cmake/static_libraries.cmake)
else()
  include(cmake/libraries.cmake)
endif()

# Compiling a folder at a time takes a third as long as a file at a time.
function(verigate_batch target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${VERIGATE_BATCH} UNITY_BUILD_MODE GROUP)
  # GCC takes a file that a batch includes for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(source ${source} ABSOLUTE)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder ${folder} NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

function(verigate_module name)
  add_library(verigate_${name} STATIC ${ARGN})
  verigate_batch(verigate_${name})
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
if(NOT VERIGATE_STATIC_LIBRARIES)
  include(cmake/install.cmake)
endif()

if(VERIGATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
