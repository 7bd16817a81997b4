#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace verigate::sandbox::os {

/// The pieces of `text` between separators, less the empty ones.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(separator));
    if (!piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(text.size(), piece.size() + 1));
  }
  return pieces;
}

}  // namespace verigate::sandbox::os
