#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sandbox/backend.hpp"

namespace verigate::sandbox {

/// The name of the backend that confines nothing.
inline constexpr std::string_view kNoSandbox = "none";

inline constexpr std::string_view kContainerSandbox = "container";

/// A row of the table of backends: all that a program needs to offer, choose and describe one.
struct BackendKind {
  std::string_view name;
  /// The argument is at most landlock_abi().
  std::function<std::unique_ptr<Backend>(unsigned)> make;
  bool automatic = false;  ///< It may be picked when none is named.
  /// It can enforce every policy, so a failed trial of one is the host's fault.
  bool takes_any_policy = false;
  std::vector<std::string> lacks;  ///< What users give up with it, the most noticeable first.
  std::string remedy;  ///< For a host where it fails. If empty, find_restriction() tells why.
  /// How a trial went, in words, from its fault and Landlock's ABI.
  std::function<std::string(const std::optional<std::string>&, unsigned)> describe =
      [](const auto& fault, unsigned) { return fault ? "refused: " + *fault : "work"; };
  /// It serves the policies that have an `image`, and no others.
  bool needs_image = false;
};

/// In order of preference.
std::span<const BackendKind> backends();

}  // namespace verigate::sandbox
