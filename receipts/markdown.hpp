// A run as GitHub's Markdown. Nothing that came from a check or a file name becomes markup.

#pragma once

#include <string>

#include "receipts/record.hpp"
#include "receipts/test_case.hpp"

namespace verigate::receipts {

/// The table, the failures and the diff, in less than 900 KB.
std::string write_markdown(const RunRecord& record, const Logs& logs, const Tests& tests,
                           const std::string& diff);

/// A block that shows up to 16 KiB of the text as it is.
std::string code_block(std::string_view text, std::string_view language = "text");

}  // namespace verigate::receipts
