#pragma once

#include <string>

#include "sandbox/host.hpp"

namespace verigate::runner {

/// What to type so that namespaces work on this host. Lines after the first are indented.
std::string remedy_for(sandbox::Restriction restriction);

/// An AppArmor profile that allows user namespaces to this program alone.
std::string apparmor_profile();

}  // namespace verigate::runner
