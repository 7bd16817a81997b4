#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "runner/git/repository.hpp"

namespace verigate::runner::git {

/// Path to a digest of what it means to git.
using State = std::map<std::string, Digest>;

/// Where the hooks' folder and the symlinks in it lead or, if that is not there yet, would lead.
std::set<fs::path> hook_places(const Repository& repository);

/// What is at those places.
State read_places(const std::set<fs::path>& places);

/// The parts of repositories that a check must not lastingly change: HEAD, refs, index entries,
/// config, hooks and info. For backends that cannot prevent such a change. Runs no program.
State read_state(const std::vector<const Repository*>& repositories);

}  // namespace verigate::runner::git
