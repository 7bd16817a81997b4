#pragma once

#include <map>
#include <string>

#include "runner/fingerprint/tree.hpp"

namespace verigate::runner {

/// The entries that match a pattern below `folder`, by path. `**` stands for any number of
/// folders. It follows no symlink, and enters no `.git` and no folder that it cannot read.
std::map<std::string, TreeEntry> find_in_tree(const Tree& tree, const std::string& folder,
                                              const std::string& pattern);

}  // namespace verigate::runner
