#pragma once

#include <optional>
#include <vector>

#include "runner/base/names.hpp"

namespace verigate::runner::git {

/// Where a repository keeps its parts. All are real paths.
struct Location {
  fs::path root;
  fs::path git_dir;
  fs::path common_dir;  ///< Differs from git_dir in a linked worktree.
  fs::path index_file;
};

/// The repository whose `.git` is in `root`, if that is a usable one.
std::optional<Location> locate_at(const fs::path& root);

/// The repository that holds the real path `start`. Git's hooks set GIT_DIR and GIT_INDEX_FILE,
/// which count only as far as they concern that repository.
std::optional<Location> discover(const fs::path& start, const Environment& env);

/// As discover(), but a bare repository will do. Its `root` is then its git folder.
std::optional<Location> discover_objects(const fs::path& start, const Environment& env);

/// The index that `git commit` would commit there. In a hook, GIT_INDEX_FILE may name any file.
fs::path index_being_committed(const Location& location, const Environment& env);

/// The git folder as a bare repository, if it is one.
std::optional<Location> locate_bare(const fs::path& git_dir);

/// The other object stores that a repository borrows from.
std::vector<fs::path> alternates_of(const Location& location);

}  // namespace verigate::runner::git
