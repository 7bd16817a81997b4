#pragma once

#include <map>
#include <string>
#include <string_view>

#include "runner/redaction/plain_text.hpp"

namespace verigate::runner {

/// Puts a check's colours back on the lines of its log. Only a line that redaction left as it was
/// gets them, so the text that is shown is always the log's own.
class Colours {
 public:
  /// Takes the raw output, before any of it is painted.
  void learn(std::string_view bytes);
  /// For whole lines. Each ends with no colour in force.
  std::string paint(std::string_view lines);

 private:
  void add_text(std::string_view text);
  void add_codes(std::string_view codes);
  [[nodiscard]] std::string closed_line() const;

  PlainText plain_;
  std::string held_;  ///< What may be the start of a colour code.
  std::string line_;
  std::string painted_line_;
  std::map<int, std::string> in_force_;  ///< Codes, by the one that would end them.
  std::multimap<std::string, std::string, std::less<>> painted_;  ///< By plain line, in order.
  std::size_t bytes_ = 0;
};

}  // namespace verigate::runner
