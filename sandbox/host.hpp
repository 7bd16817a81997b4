#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sandbox/backend.hpp"

namespace verigate::sandbox {

/// What a host lets a sandbox do, as far as trying shows.
struct HostSupport {
  std::string kernel;
  std::optional<std::string> namespaces_fault;  ///< The step that fails, if one does.
  std::optional<std::string> landlock_fault;
  unsigned landlock_abi = 0;
  bool overlays = false;
  bool cgroups = false;  ///< For memory limits.
};

/// `abi` is at most landlock_abi().
HostSupport inspect_host(unsigned abi = landlock_abi());

/// What usually keeps namespaces from working.
enum class Restriction : std::uint8_t {
  kAppArmor,
  kNoUserNamespaces,
  kDebianSwitch,
  kNoMemoryExec,
  kContainer,
  kUnknown
};
Restriction find_restriction();

}  // namespace verigate::sandbox
