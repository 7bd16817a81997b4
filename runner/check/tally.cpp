#include "runner/check/tally.hpp"

#include <algorithm>
#include <array>
#include <utility>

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
    Runner{
        R"(^[= ]*(?:no tests ran|\d+ deselected|\d+ warnings?)(?:, \d+ warnings?)? in [\d.]+s)",
        R"((?:^|= )(?:\d+ (?:passed|failed|skipped|deselected), )*[1-9]\d* (?:x?passed|x?failed|skipped)(?:, \d+ [a-z ]+)* in [\d.]+ ?s|\.[.sx]* +\[100%\])"},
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
    Runner{R"(^running 0 tests$)", R"(^running [1-9]\d* tests?$|\b[1-9]\d* tests? run: )"},
    // jest
    Runner{R"(^No tests found(?:, exiting with code 0| related))", R"(^Tests: .*\b[1-9]\d* total)"},
    // vitest
    Runner{R"(^\s*No test files found, exiting with code 0|^\s*Tests\s+no tests)",
           R"(^\s*Tests\s+[1-9])"},
    // mocha; Playwright and AVA
    Runner{R"(^ *0 passing \()", R"(^ *[1-9]\d* (?:passing \(|pending$|passed \(|tests? passed$))"},
    // node:test; Bun and Deno
    Runner{R"(^(?:#|ℹ) tests 0$)",
           R"(^(?:#|ℹ) tests [1-9]|^Ran [1-9]\d* tests? across|^ok \| [1-9]\d* passed)"},
    // RSpec, Minitest; test-unit and Cucumber
    Runner{R"(^0 examples, 0 failures|^0 runs, 0 assertions)",
           R"(^[1-9]\d* (?:examples?, \d+ failure|(?:runs|tests), \d+ assertions|scenarios? \())"},
    // Meson
    Runner{R"(^No (?:suitable )?tests defined\.$)", R"(^(?:Ok|Skipped|Expected Fail): +[1-9])"},
    // bats, and all else that speaks TAP; Catch2, doctest, PHPUnit and dotnet
    Runner{
        R"(^1\.\.0$)",
        R"(^1\.\.[1-9]|^All tests passed \(|^\[doctest\] test cases: +[1-9]|^OK \([1-9]|^Passed!.*Passed: +[1-9])"},
};

constexpr const char* kCargoTarget = R"(^ +Running (?:unittests )?[^`\s]+ \(.*\)$|^ +Doc-tests )";

std::string any_of(const char* Runner::* pattern) {
  std::string all;
  for (const Runner& runner : kRunners) all.append(all.empty() ? "" : "|").append(runner.*pattern);
  return all;
}

RE2::Options by_line() {
  RE2::Options options(RE2::Latin1);
  options.set_never_nl(true);
  options.set_never_capture(true);
  return options;
}

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

}  // namespace

void TallyReader::add(std::string_view text) {
  constexpr std::size_t kLongestLine = std::size_t{64} << 10U;
  const std::size_t end = text.rfind('\n') + 1;
  if (end > 0) {
    const std::size_t first = text.find('\n') + 1;
    read_lines(std::exchange(unfinished_, "").append(text.substr(0, first)));
    read_lines(text.substr(first, end - first));
  }
  if (unfinished_.size() < kLongestLine) unfinished_ += text.substr(end);
}

Tally TallyReader::finish() {
  read_lines(std::exchange(unfinished_, ""));
  return in_silent_target_ ? Tally::kSomeTests : tally_;
}

void TallyReader::read_lines(std::string_view lines) {
  if (lines.empty()) return;
  static const RE2 kAny(
      "(?m)" + any_of(&Runner::none) + "|" + any_of(&Runner::some) + "|" + kCargoTarget, by_line());
  re2::StringPiece match;
  for (std::size_t at = 0; at < lines.size() && tally_ != Tally::kSomeTests;) {
    if (!kAny.Match(piece(lines), at, lines.size(), RE2::UNANCHORED, &match, 1)) return;
    const auto found = static_cast<std::size_t>(match.data() - lines.data());
    const std::size_t start = lines.rfind('\n', found) + 1;
    const std::size_t end = std::min(lines.find('\n', found), lines.size());
    read_line(lines.substr(start, end - start));
    at = end + 1;
  }
}

void TallyReader::read_line(std::string_view line) {
  static const RE2 kSome(any_of(&Runner::some), by_line());
  static const RE2 kTarget(kCargoTarget, by_line());
  const bool starts_target = RE2::PartialMatch(piece(line), kTarget);
  // A target with `harness = false` is a test by itself, and prints no count.
  if (RE2::PartialMatch(piece(line), kSome) || (starts_target && in_silent_target_)) {
    tally_ = Tally::kSomeTests;
  } else if (!starts_target) {
    tally_ = Tally::kNoTests;
  }
  in_silent_target_ = starts_target && line.find("Running") != std::string_view::npos;
}

}  // namespace verigate::runner
