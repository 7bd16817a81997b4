#pragma once

#include <map>

#include "runner/git/patch.hpp"

namespace verigate::runner {

/// What a command did to one file of a private tree.
struct Edit {
  git::FileChange change;
  /// If not, its `before` has only the mode: git does not store the bytes that it checked out.
  bool has_old_bytes = true;
  Digest old_id;  ///< Their blob id in SHA-256 form.
};

/// By path.
using Edits = std::map<std::string, Edit>;

}  // namespace verigate::runner
