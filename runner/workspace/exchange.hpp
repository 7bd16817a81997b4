// Changes one of the user's files, and never one that is not as expected. Failures throw
// std::system_error.

#pragma once

#include "runner/workspace/journal.hpp"

namespace verigate::runner {

/// Empty where there is nothing, or a folder. One of more than `most` bytes has the mode zero.
std::optional<FileImage> image_at(int root, const std::string& path, std::size_t most);

/// One way through a Replacement.
struct Exchange {
  const std::string& path;
  const std::optional<FileImage>& from;
  const std::optional<FileImage>& to;
  std::string temporary;  ///< A name in the file's folder.

  [[nodiscard]] Exchange reversed() const { return {path, to, from, temporary}; }
  /// Whether the file is as in `from`.
  [[nodiscard]] bool can_begin(int root) const;
  /// Makes it as in `to`, at one stroke. False if it is not as in `from`, and then it stays.
  [[nodiscard]] bool carry_out(int root) const;
  /// Removes what a carry_out() that was cut short left. False if that is somebody's own version.
  [[nodiscard]] bool clear_up(int root) const;
};

}  // namespace verigate::runner
