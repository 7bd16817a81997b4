#pragma once

#include "runner/git/remote.hpp"

namespace verigate::runner {

struct Synced {
  bool gained = false;
  bool sent = false;
};

/// Afterwards this repository and the remote each have the other's receipts. Throws Failure.
Synced sync_notes(const git::Location& location, git::Reader& reader, const git::Remote& remote);

}  // namespace verigate::runner
