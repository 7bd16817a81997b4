#pragma once

#include <string>

namespace verigate::runner {

/// 64 hex digits from the system's random source.
std::string random_hex();

}  // namespace verigate::runner
