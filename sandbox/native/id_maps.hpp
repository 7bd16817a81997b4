#pragma once

#include <linux/capability.h>

#include <cstdint>
#include <optional>
#include <string>

#include "sandbox/policy.hpp"

namespace verigate::sandbox {

/// The capabilities behind Policy::act_for.
inline constexpr std::uint64_t kAsOwner =
    1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER | 1U << CAP_CHOWN;

struct IdMaps {
  std::string users;
  std::string groups;
  /// The bits of those that the command keeps. They reach mapped ids only.
  std::uint64_t capabilities = 0;
};

/// The text of uid_map and gid_map. Every id maps to itself.
IdMaps plan_id_maps(const Policy& policy);

}  // namespace verigate::sandbox
