#pragma once

#include <optional>
#include <string>

#include "runner/git/objects.hpp"

namespace verigate::runner::git {

struct Version {
  Mode mode = Mode::kFile;
  std::string bytes;
};

/// A file before and after. At most one of the two is absent.
struct FileChange {
  std::string path;
  std::optional<Version> before;
  std::optional<Version> after;
};

bool is_binary(std::string_view bytes);

/// The hunks of a text file's unified diff.
std::string hunks_of(const FileChange& change);

/// A patch for `git apply`, with modes and binary content. `algorithm` is the repository's.
std::string patch_of(const FileChange& change, receipts::Algorithm algorithm);

}  // namespace verigate::runner::git
