#pragma once

#include <string>
#include <string_view>

namespace verigate::runner {

/// Turns a stream of arbitrary bytes into printable text with LF endings and no terminal escapes.
/// It comes before redaction, because a colour code can stand in the middle of a secret.
class PlainText {
 public:
  std::string feed(std::string_view bytes);
  std::string finish();

 private:
  std::string convert(std::string bytes);

  std::string held_;  ///< The start of a character or an escape sequence.
  bool after_return_ = false;
  bool at_line_start_ = true;
};

}  // namespace verigate::runner
