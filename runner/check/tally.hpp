#pragma once

#include <cstdint>
#include <string>

namespace verigate::runner {

enum class Tally : std::uint8_t { kUnknown, kNoTests, kSomeTests };

/// What the test runners in a check's output say of themselves. One that ran tests outweighs any
/// number that had none.
Tally tally_of(const std::string& output);

}  // namespace verigate::runner
