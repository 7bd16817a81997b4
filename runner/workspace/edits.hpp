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

  /// Whether the command was given just these bytes.
  [[nodiscard]] bool began_with(std::string_view bytes) const {
    return git::blob_id(bytes, receipts::Algorithm::kSha256) == old_id;
  }
};

/// By path.
using Edits = std::map<std::string, Edit>;

}  // namespace verigate::runner
