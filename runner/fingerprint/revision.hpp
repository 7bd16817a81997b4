#pragma once

#include "runner/git/revision.hpp"

namespace verigate::runner {

/// The fingerprint that a checkout of the commit would have with no conversions, and with those
/// submodules whose objects are here. Throws Failure.
Digest fingerprint_of(const git::Revision& revision, const Environment& env);

}  // namespace verigate::runner
