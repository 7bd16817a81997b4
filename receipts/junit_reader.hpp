#pragma once

#include <string>
#include <vector>

#include "receipts/test_case.hpp"

namespace verigate::receipts {

/// The cases of a JUnit report, in any of its dialects. Throws Malformed, also for a document that
/// declares entities or is nested deeper than 64 levels.
std::vector<TestCase> read_junit(const std::string& xml);

}  // namespace verigate::receipts
