// What a set-up step has that a check has not, beside the network.

#pragma once

#include <set>
#include <vector>

#include "runner/base/names.hpp"
#include "sandbox/policy.hpp"

namespace verigate::runner {

/// Only a folder that exists can be opened to a step. This makes the download caches that do not,
/// and in the end removes those that stayed empty.
class MissingCaches {
 public:
  MissingCaches(const Environment& env, const fs::path& real_root);
  MissingCaches(const MissingCaches&) = delete;
  MissingCaches& operator=(const MissingCaches&) = delete;
  ~MissingCaches();

 private:
  std::vector<fs::path> made_;  ///< Parents first.
};

/// Makes the download caches writable, but for what the policy or `closed` hides in them. A backend
/// with no mounts cannot hide a part of a writable folder, so it gets the rest piece by piece.
void open_caches(sandbox::Policy& policy, const Environment& env, const std::set<fs::path>& closed,
                 bool has_mounts);

}  // namespace verigate::runner
