#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace verigate::runner {

enum class Tally : std::uint8_t { kUnknown, kNoTests, kSomeTests };

/// What the test runners in a check's output say of themselves. One that ran tests outweighs any
/// number that had none.
class TallyReader {
 public:
  /// The output, in pieces of any size.
  void add(std::string_view text);
  Tally finish();

 private:
  void read_lines(std::string_view lines);
  void read_line(std::string_view line);

  std::string unfinished_;
  Tally tally_ = Tally::kUnknown;
  bool in_silent_target_ = false;  ///< Cargo has started one, and no harness has spoken.
};

}  // namespace verigate::runner
