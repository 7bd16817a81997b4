// libFuzzer's entry. FUZZ_TARGET names the parser.

#include <cstdlib>

#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  verigate::testing::fuzz(getenv("FUZZ_TARGET"), {bytes, size});
  return 0;
}
