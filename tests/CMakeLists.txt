find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend their time compiling, not computing.
add_compile_options(-O0)

add_executable(attempt support/attempt.cpp support/sockets.cpp ../sandbox/os/fd.cpp ../sandbox/os/message.cpp)
target_include_directories(attempt PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(attempt PRIVATE Threads::Threads)
verigate_never_sanitize(attempt)

add_executable(hash_floor bench/hash_floor.cpp)
target_compile_options(hash_floor PRIVATE -O2)
target_link_libraries(hash_floor PRIVATE OpenSSL::Crypto Threads::Threads)

add_executable(loopback_load bench/loopback_load.cpp ../sandbox/os/fd.cpp ../sandbox/os/sockets.cpp)
target_include_directories(loopback_load PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(loopback_load PRIVATE Threads::Threads)

add_executable(without support/without.cpp)
target_link_libraries(without PRIVATE PkgConfig::seccomp)
verigate_never_sanitize(without)

add_library(test_support STATIC
  support/examples.cpp support/main.cpp support/process.cpp support/scratch.cpp support/workbench.cpp)
target_link_libraries(test_support PUBLIC verigate::runner GTest::gmock)
# The programs can reuse its precompiled headers only if it is compiled as they are.
set_target_properties(test_support PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(test_support PRIVATE -fPIE)
target_precompile_headers(test_support PRIVATE <algorithm> <filesystem> <gmock/gmock.h>)
target_compile_definitions(test_support PUBLIC
  VERIGATE_PROGRAM="$<TARGET_FILE:verigate>" ATTEMPT_PROGRAM="$<TARGET_FILE:attempt>"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  SANITIZED=$<IF:$<BOOL:${sanitized}>,true,false>)

function(verigate_tests label timeout)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${label}_tests ${sources})
  target_link_libraries(${label}_tests PRIVATE test_support ${RAPIDCHECK_LIBRARY})
  target_precompile_headers(${label}_tests REUSE_FROM test_support)
  gtest_discover_tests(${label}_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${label} TIMEOUT ${timeout})
endfunction()

verigate_tests(unit 150 fuzz/cases_test.cpp matrix/*.cpp receipts/*.cpp runner/*.cpp sandbox/*.cpp
               ../sandbox/init/broker/endpoint.cpp)
add_library(fuzz_targets STATIC fuzz/targets.cpp)
target_link_libraries(fuzz_targets PRIVATE verigate::runner)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(unit_tests PRIVATE fuzz_targets)
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/main.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_targets -fsanitize=fuzzer)

verigate_tests(e2e 200 e2e/*.cpp)
# Each file would otherwise instantiate the same matchers again. Their names must not clash.
set_target_properties(e2e_tests PROPERTIES UNITY_BUILD ${VERIGATE_BATCH} UNITY_BUILD_BATCH_SIZE 13)
verigate_tests(threaded 200 e2e/threaded/*.cpp)
verigate_tests(integration 900 integration/*.cpp)
add_dependencies(test_support verigate attempt without)
