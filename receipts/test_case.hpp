#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace verigate::receipts {

/// One test from a check's own report.
struct TestCase {
  enum class Verdict : std::uint8_t { kPassed, kSkipped, kFailure, kError };

  std::string suite;
  std::string classname;
  std::string name;
  std::chrono::milliseconds time{};
  Verdict verdict = Verdict::kPassed;
  std::string type;
  std::string message;
  std::string body;
  std::string output;
  std::string file;                     ///< The one that defines the test.
  std::vector<TestCase> earlier_tries;  ///< Only of a case that stands for a check.

  [[nodiscard]] bool failed() const { return verdict >= Verdict::kFailure; }
};

/// By check. Already redacted.
using Tests = std::map<std::string, std::vector<TestCase>>;

}  // namespace verigate::receipts
