#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runner/git/location.hpp"
#include "sandbox/os/spawn.hpp"

namespace verigate::runner::git {

struct Answer {
  bool succeeded = false;
  std::string output;
  std::string errors;
  bool timed_out = false;

  /// The output. Throws std::runtime_error, with git's own words, if it failed.
  [[nodiscard]] const std::string& or_throw() const;
  /// The first line of the output, unless it failed.
  [[nodiscard]] std::optional<std::string> line() const;
};

/// A way of calling the user's git. It runs no hook and no file system monitor.
struct Program {
  fs::path file;
  fs::path folder;  ///< Where it starts.
  Environment env;
  std::vector<std::string> settings;  ///< Each as NAME=VALUE.
  int lock = -1;  ///< Git inherits it, so that it holds even if git outlives the gate.
  os::Session session = os::Session::kOwn;
  std::optional<std::chrono::steady_clock::time_point> deadline;  ///< Git is stopped then.

  [[nodiscard]] Answer run(const std::vector<std::string>& words,
                           std::string_view input = "") const;
  /// For a command that must succeed.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string ask(const std::vector<std::string>& words, std::string_view input = "") const;
  /// The first line of that.
  [[nodiscard]] std::string ask_line(const std::vector<std::string>& words) const;
};

/// For questions about the user's repository. Throws Failure if there is no git.
Program program_in(const Location& location, const Environment& host);

/// Names the repository, and keeps git from fetching. Of the host's, only its configuration stays.
Environment environment_for(const Location& location, const Environment& host);

}  // namespace verigate::runner::git
