#pragma once

#include <string>

#include "receipts/record.hpp"

namespace verigate::receipts {

/// A JUnit report with one test case for each check. It is valid whatever the logs hold.
std::string write_junit(const RunRecord& record, const Logs& logs);

}  // namespace verigate::receipts
