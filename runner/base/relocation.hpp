#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "runner/base/names.hpp"

namespace verigate::runner {

/// Makes what names one folder name another. With two equal paths it changes nothing.
struct Relocation {
  fs::path from;
  fs::path to;

  [[nodiscard]] Relocation reversed() const { return {to, from}; }

  /// A normal path at or below `from` moves, and any other stays.
  [[nodiscard]] fs::path of_path(const fs::path& path) const;
  /// Replaces `from` wherever it stands as a whole path or as the start of one.
  [[nodiscard]] std::string of_text(std::string_view text) const;

  /// Passes on a file, with of_text() applied unless it is binary.
  void stream(int file, const std::function<void(std::string_view)>& take) const;
};

}  // namespace verigate::runner
