#include "runner/check/tally.hpp"

#include <array>

#include <re2/re2.h>

namespace verigate::runner {
namespace {

struct Runner {
  const char* none;
  const char* some;
};

constexpr std::array kRunners = {
    // unittest
    Runner{R"(^Ran 0 tests in )", R"(^Ran [1-9]\d* tests? in )"},
    // pytest
    Runner{R"(^[= ]*(?:no tests ran|\d+ deselected|\d+ warnings?)(?:, \d+ warnings?)? in [\d.]+s)",
           R"(\b[1-9]\d* (?:passed|failed|skipped|xfailed|xpassed|passing)\b|\.[.sx]* +\[100%\])"},
    // CTest
    Runner{R"(^No tests were found!!!|^No test configuration file found!)",
           R"(^\d+% tests passed)"},
    // GoogleTest; Surefire, which also says that it has no tests when it only builds.
    Runner{R"(^\[=+\] Running 0 tests from)", R"(^\[=+\] Running [1-9]|Tests run: [1-9])"},
    // go test
    Runner{
        R"re(\[no test files\]|\[no tests to run\]|^no packages to test$)re",
        R"re(^ok\s+\S+\s+(?:[^\[\n]|\[no statements\])*$|^\s*--- (?:PASS|SKIP)|"Test":"|^Benchmark)re"},
    // cargo test
    Runner{R"(^running 0 tests$)", R"(^running [1-9]\d* tests?$)"},
    // jest
    Runner{R"(^No tests found(?:, exiting with code 0| related))", R"(^Tests: .*\b[1-9]\d* total)"},
    // vitest
    Runner{R"(^\s*No test files found, exiting with code 0|^\s*Tests\s+no tests)",
           R"(^\s*Tests\s+[1-9])"},
};

std::string any_of(const char* Runner::* pattern) {
  std::string all;
  for (const Runner& runner : kRunners)
    all.append(all.empty() ? "(?m)" : "|").append(runner.*pattern);
  return all;
}

}  // namespace

Tally tally_of(const std::string& output) {
  if (output.empty()) return Tally::kUnknown;
  static const RE2 kNone(any_of(&Runner::none));
  static const RE2 kSome(any_of(&Runner::some));
  if (RE2::PartialMatch(output, kSome)) return Tally::kSomeTests;
  return RE2::PartialMatch(output, kNone) ? Tally::kNoTests : Tally::kUnknown;
}

}  // namespace verigate::runner
