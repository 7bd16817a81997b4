#include "runner/fingerprint/folder_cursor.hpp"

#include <fcntl.h>

#include "runner/base/files.hpp"

namespace verigate::runner {

FolderCursor::Place FolderCursor::find(int root, const std::string& path) {
  if (const std::string_view folder = folder_of(path);
      !folder_ || root != root_ || folder != path_) {
    root_ = root;
    path_ = folder;
    folder_ = os::open_exact(root, folder);
  }
  return {folder_.get(), path.c_str() + path_.size()};
}

std::optional<struct stat> FolderCursor::status(int root, const std::string& path) {
  const auto [folder, name] = find(root, path);
  struct stat status{};
  if (folder < 0 || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return status;
}

}  // namespace verigate::runner
