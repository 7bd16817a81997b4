#pragma once

#include <string>

#include "receipts/record.hpp"
#include "receipts/test_case.hpp"

namespace verigate::receipts {

/// A JUnit report with one test case for each check, and then the checks' own. It is valid whatever
/// they hold.
std::string write_junit(const RunRecord& record, const Logs& logs, const Tests& tests = {});

}  // namespace verigate::receipts
