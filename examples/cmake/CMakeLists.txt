cmake_minimum_required(VERSION 3.17)
project(ring CXX)
enable_testing()

add_executable(ring_test ring_test.cpp)
target_compile_features(ring_test PRIVATE cxx_std_17)
add_test(NAME ring COMMAND ring_test)
