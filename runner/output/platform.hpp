#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runner/base/names.hpp"

namespace verigate::runner {

/// Where the gate's output is read.
enum class Platform : std::uint8_t { kPlain, kGithub, kGitlab };

Platform platform_of(const Environment& env);

/// Breaks up GitHub's workflow commands in a stream: `::` at the start of a line, and `##[`
/// anywhere. GitLab's need an escape and a return, and printable text has neither.
class Defuser {
 public:
  explicit Defuser(Platform platform) : active_(platform == Platform::kGithub) {}

  std::string feed(std::string_view text);

 private:
  bool active_;
  bool line_is_blank_ = true;
  bool after_leading_colon_ = false;
  int hashes_ = 0;
};

/// A whole line for GitHub, with its data and properties escaped.
std::string github_command(std::string_view name,
                           const std::vector<std::pair<std::string, std::string>>& properties,
                           std::string_view data);

/// The lines that fold a check's output away; empty where nothing does. `name` is a check's.
std::string open_section(Platform platform, const std::string& name);
std::string close_section(Platform platform, const std::string& name);

}  // namespace verigate::runner
