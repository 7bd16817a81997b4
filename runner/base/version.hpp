#pragma once

#include <string_view>

namespace verigate::runner {

inline std::string_view version() { return VERIGATE_VERSION; }

}  // namespace verigate::runner
