#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>

#include "runner/base/names.hpp"

namespace verigate::runner {

/// Keeps a file's folder open for its neighbours. Looking a name up there is far cheaper than
/// following a whole path. The paths must outlive it.
class FolderCursor {
 public:
  struct Place {
    int folder = -1;  ///< Negative, with errno set, if it cannot be opened.
    const char* name = nullptr;
  };

  Place find(int root, const std::string& path);
  /// As lstat. Empty, with errno set, on failure.
  std::optional<struct stat> status(int root, const std::string& path);

 private:
  int root_ = -1;
  std::string_view path_;
  os::Fd folder_;
};

}  // namespace verigate::runner
