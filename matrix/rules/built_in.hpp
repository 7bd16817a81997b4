#pragma once

#include <span>
#include <string_view>

#include "matrix/rules/calls.hpp"

namespace verigate::matrix {

/// A row of the table. It matches a call that meets every one of the conditions that it has.
struct BuiltInRule {
  std::string_view name;
  Decision decision = Decision::kSandboxed;
  std::string_view programs;  ///< Separated by blanks.
  const char* arguments =
      nullptr;  ///< RE2, found in the arguments, each with a blank before and after.
  bool (*test)(const Call&) = nullptr;

  [[nodiscard]] bool matches(const Call& call) const;
};

/// In the order in which they are tried. A rule may have several rows.
std::span<const BuiltInRule> built_in_rules();

/// For a line that is nested too deeply to be read.
inline constexpr std::string_view kTooDeepRule = "unreadable-nesting";

}  // namespace verigate::matrix
