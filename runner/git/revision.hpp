#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runner/git/repository.hpp"

namespace verigate::runner::git {

/// A commit, read from a repository's objects alone.
struct Revision {
  /// In the repository that holds `start`, which may be bare. Throws Failure.
  Revision(const fs::path& start, const std::string& name, const Environment& env);

  [[nodiscard]] std::optional<std::string> file(const std::string& path) const;

  Location location;
  std::unique_ptr<Reader> reader;
  std::string commit;
  std::string tree;
};

/// Throws Failure, naming `path`, if the repository lacks the object.
std::string read_blob(Reader& reader, const Digest& id, const std::string& path);

}  // namespace verigate::runner::git
