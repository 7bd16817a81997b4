#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace verigate::receipts {

std::string to_base64(std::string_view bytes);

/// Accepts the standard and the URL-safe alphabet, padded or not, and nothing else.
std::optional<std::string> from_base64(std::string text);

}  // namespace verigate::receipts
