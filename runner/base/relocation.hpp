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
  /// Copies the content of the file at `path`, through stream() if it may_name_the_workspace().
  void copy(std::string_view path, const os::Fd& source, const os::Fd& target) const;
};

/// Whether a tool may have written the workspace's path into a file of this name. Any other file
/// is copied as it is, since in a package '/app' or '/src' may mean something else.
bool may_name_the_workspace(std::string_view path);

}  // namespace verigate::runner
