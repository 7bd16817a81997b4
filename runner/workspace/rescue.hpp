#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/workspace/survey.hpp"
#include "runner/workspace/uncommitted.hpp"

// A check that stashes or resets in an in-place run would destroy uncommitted work, since its stash
// goes with the sandbox. So the work is copied to the state folder first. The caller holds the
// workspace's lock.
namespace verigate::runner {

inline constexpr std::uint64_t kMaxRescueBytes = std::uint64_t{256} << 20U;

struct Rescue {
  std::optional<fs::path> folder;
  std::size_t files = 0;
  std::optional<std::string> warning;  ///< What could not be saved.
};

Rescue save_uncommitted(const Workspace& workspace, const Survey& survey,
                        const Uncommitted& uncommitted);

/// Deletes each unsettled copy, also of a run that was killed, if the workspace still has all its
/// files. Returns the others, which stay for good.
std::vector<fs::path> settle_rescues(const Workspace& workspace);

std::string restore_command(const fs::path& copy, const Workspace& workspace);

}  // namespace verigate::runner
