#pragma once

#include <string>

namespace verigate::testing {

/// Feeds the bytes to the parser named by a folder in cases/. Throws if a property does not hold,
/// or if the parser fails in any other way than its own refusal.
void fuzz(const std::string& target, const std::string& bytes);

}  // namespace verigate::testing
