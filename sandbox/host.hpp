#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sandbox/backends.hpp"

namespace verigate::sandbox {

/// What a host lets a sandbox do, as far as trying shows.
struct HostSupport {
  std::string kernel;
  std::optional<std::string> namespaces_fault;  ///< The step that fails, if one does.
  std::optional<std::string> landlock_fault;
  unsigned landlock_abi = 0;
  bool overlays = false;
  bool cgroups = false;  ///< For memory limits.
  /// Every backend that confines a command on the host, in the table's order, with the step that
  /// fails if one does.
  std::vector<std::pair<const BackendKind*, std::optional<std::string>>> trials;
};

/// `abi` is at most landlock_abi().
HostSupport inspect_host(unsigned abi = landlock_abi());

enum class Overlays : std::uint8_t {
  kNone,
  kPartial,  ///< Folders in a throwaway one cannot be removed or renamed.
  kWhole
};

/// What a throwaway view of `folder` comes to. `layer_place` is as in a Policy.
Overlays inspect_overlays(const std::filesystem::path& folder,
                          const std::filesystem::path& layer_place);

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
