#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sandbox/policy.hpp"

namespace verigate::sandbox {

struct IdMaps {
  std::string users;
  std::string groups;
  /// The bits of those that the command keeps. They reach mapped ids only.
  std::uint64_t capabilities = 0;
};

/// The text of uid_map and gid_map. Every id maps to itself.
IdMaps plan_id_maps(const Policy& policy);

}  // namespace verigate::sandbox
