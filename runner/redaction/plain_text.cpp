#include "runner/redaction/plain_text.hpp"

#include <utility>

#include <re2/re2.h>

#include "receipts/text.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kLongestHeld = 512;

/// How many bytes at the end may begin a character or an escape sequence.
std::size_t unfinished_tail(std::string_view bytes) {
  const std::string_view tail = bytes.substr(bytes.size() - std::min(bytes.size(), kLongestHeld));
  if (receipts::is_plain(tail)) return 0;
  static const RE2 kUnfinished(
      R"((\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|\()?|[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$)",
      RE2::Latin1);
  re2::StringPiece found;
  return RE2::PartialMatch({tail.data(), tail.size()}, kUnfinished, &found) ? found.size() : 0;
}

}  // namespace

std::string PlainText::feed(std::string_view bytes) {
  std::string whole = std::move(held_.append(bytes));
  const std::size_t complete = whole.size() - unfinished_tail(whole);
  held_ = whole.substr(complete);
  whole.resize(complete);
  return convert(std::move(whole));
}

std::string PlainText::finish() { return convert(std::exchange(held_, {})); }

std::string PlainText::convert(std::string bytes) {
  if (!after_return_ && receipts::is_plain(bytes)) {
    if (!bytes.empty()) at_line_start_ = bytes.back() == '\n';
    return bytes;
  }
  static const RE2 kEscape(
      R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-9A-Z]))", RE2::Latin1);
  if (bytes.find('\033') != std::string::npos) RE2::GlobalReplace(&bytes, kEscape, "");
  if (after_return_ || bytes.find('\r') != std::string::npos) {
    // A return ends its line, so that later text cannot overwrite earlier text.
    std::string lines;
    for (const char byte : bytes) {
      const bool ends_line = byte == '\r' && !at_line_start_;
      const bool repeats_end = byte == '\n' && after_return_;
      if (ends_line || (byte != '\r' && !repeats_end)) lines += ends_line ? '\n' : byte;
      after_return_ = ends_line || (byte == '\r' && after_return_);
      at_line_start_ = byte == '\r' || byte == '\n';
    }
    bytes = std::move(lines);
  }
  if (!bytes.empty()) at_line_start_ = bytes.back() == '\n';
  return receipts::printable(bytes);
}

}  // namespace verigate::runner
