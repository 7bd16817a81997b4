// The programs that own a repository's hooks, and would overwrite or bypass ours.

#pragma once

#include <optional>
#include <string>

#include "runner/base/names.hpp"

namespace verigate::runner {

/// If one is in use, what to add to its settings so that the hook `name` runs `command`. `script`
/// is the text of the hook that is there.
std::optional<std::string> advice_for_manager(const fs::path& root, const std::string& script,
                                              const std::string& name, const std::string& command);

}  // namespace verigate::runner
