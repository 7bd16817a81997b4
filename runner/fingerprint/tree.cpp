#include "runner/fingerprint/tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/xattr.h>

#include <set>

#include "runner/base/files.hpp"

namespace verigate::runner {
namespace {

std::vector<os::FolderEntry> list_layer(int layer, const std::string& folder) {
  // With its final slash, the path would follow a symlink.
  const std::string path = folder.empty() ? "." : folder.substr(0, folder.size() - 1);
  return os::list_folder(os::open_at(layer, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW).get());
}

/// A folder that was removed and made again hides the lower one of the same name.
bool is_opaque(int upper, const std::string& path) {
  const os::Fd folder(openat(upper, path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  char value = 0;
  return folder && fgetxattr(folder.get(), "user.overlay.opaque", &value, 1) == 1 && value == 'y';
}

}  // namespace

std::optional<TreeEntry> Tree::find(const std::string& folder, Layers layers,
                                    const std::string& name) const {
  const std::string path = folder + name;
  const auto above = layers.upper ? status_at(upper, path) : std::nullopt;
  const auto below = layers.lower ? status_at(lower, path) : std::nullopt;
  const auto& shown = above ? above : below;
  // The overlay records a deletion as character device 0:0.
  if (!shown || (above && S_ISCHR(above->st_mode))) return std::nullopt;
  const bool merged = above && below && S_ISDIR(above->st_mode) && S_ISDIR(below->st_mode) &&
                      !is_opaque(upper, path);
  return TreeEntry{.name = name,
                   .type = static_cast<unsigned char>(IFTODT(shown->st_mode)),
                   .layers = {.upper = above.has_value(), .lower = !above || merged}};
}

std::vector<TreeEntry> Tree::list(const std::string& folder, Layers layers) const {
  std::vector<TreeEntry> entries;
  std::set<std::string> covered;
  if (layers.upper) {
    for (const os::FolderEntry& entry : list_layer(upper, folder)) {
      if (auto found = find(folder, layers, entry.name)) entries.push_back(std::move(*found));
      covered.insert(entry.name);
    }
  }
  if (!layers.lower) return entries;
  std::vector<os::FolderEntry> below = list_layer(lower, folder);
  entries.reserve(entries.size() + below.size());
  for (os::FolderEntry& entry : below) {
    if (!covered.contains(entry.name))
      entries.push_back({.name = std::move(entry.name), .type = entry.type});
  }
  return entries;
}

}  // namespace verigate::runner
