#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace verigate::runner {

/// A git wildcard pattern as an RE2 pattern over bytes (Latin-1, with `.` matching a newline).
/// Empty for a malformed pattern, which in git matches nothing.
std::optional<std::string> glob_to_regex(std::string_view glob, bool ignore_case);

/// The gitignore line that matches exactly one path, relative to the list's folder.
std::string literal_pattern(std::string_view path);

}  // namespace verigate::runner
