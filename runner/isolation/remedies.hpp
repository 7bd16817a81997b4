#pragma once

#include <string>

#include "sandbox/host.hpp"

namespace verigate::runner {

/// What to type so that namespaces work on this host. Lines after the first are indented.
std::string remedy_for(sandbox::Restriction restriction);

/// For a host on which no filesystem that the gate tries can hold an overlay's upper layer.
inline constexpr const char* kNoRoomForLayers =
    "Use Linux 6.6 or later, or point XDG_STATE_HOME at a folder on ext4, XFS or Btrfs, such as a "
    "container's volume.";

/// An AppArmor profile that allows user namespaces to this program alone.
std::string apparmor_profile();

}  // namespace verigate::runner
