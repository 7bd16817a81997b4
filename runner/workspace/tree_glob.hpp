#pragma once

#include <string>
#include <vector>

#include "runner/fingerprint/tree.hpp"

namespace verigate::runner {

struct TreeMatch {
  std::string folder;  ///< Empty, or ending in '/'.
  TreeEntry entry;

  [[nodiscard]] std::string path() const { return folder + entry.name; }
};

/// The entries that match a pattern below `folder`, in order. `**` stands for any number of
/// folders. It follows no symlink, and enters no `.git` and no folder that it cannot read.
std::vector<TreeMatch> find_in_tree(const Tree& tree, const std::string& folder,
                                    const std::string& pattern);

}  // namespace verigate::runner
