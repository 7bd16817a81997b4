#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/fingerprint/snapshot.hpp"

namespace verigate::runner {

/// Something that a tool said of a line of a file.
struct Diagnostic {
  std::string file;
  int line = 0;
  int column = 0;
  bool is_warning = false;
  std::string message;

  bool operator==(const Diagnostic&) const = default;
};

/// Gives the path from the workspace's root of a file as a tool named it, if it is a covered one.
using Locate = std::function<std::optional<std::string>(const std::string&)>;

/// Finds a file as named from `cwd`, or else by the only covered path that ends so: tools that
/// change folder rarely say where to. The result refers to `files`.
Locate locator(const Snapshot& files, const fs::path& root, const fs::path& cwd);

/// What the usual compilers, linters and test runners report in a log; at most 50.
std::vector<Diagnostic> find_diagnostics(const std::string& log, const Locate& locate);

}  // namespace verigate::runner
