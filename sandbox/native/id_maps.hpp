#pragma once

#include <optional>
#include <string>

#include "sandbox/policy.hpp"

namespace verigate::sandbox {

struct IdMaps {
  std::string users;
  std::string groups;
  /// Whether the command keeps CAP_DAC_OVERRIDE and CAP_FOWNER, which reach mapped ids only.
  bool override_permissions = false;
};

/// The text of uid_map and gid_map. Every id maps to itself.
IdMaps plan_id_maps(const std::optional<Owners>& act_for);

}  // namespace verigate::sandbox
