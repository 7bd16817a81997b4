#pragma once

#include <vector>

#include "runner/git/reader.hpp"

namespace verigate::runner::git {

// Git's index, versions 2 to 4 with SHA-1. libgit2 takes several times as long to read one, which
// in a large tree would be half of a cached fingerprint.

/// Empty if it is damaged or of another kind, such as split or sparse.
std::optional<std::vector<Entry>> parse_index(std::string_view bytes);

/// Likewise. A file that is not there is an index with no entries.
std::optional<std::vector<Entry>> read_index_file(const fs::path& file);

}  // namespace verigate::runner::git
