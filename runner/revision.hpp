#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runner/git/repository.hpp"

namespace verigate::runner {

/// A commit, read from a repository's objects alone.
class Revision {
 public:
  /// In the repository that holds `start`, which may be bare. Throws Failure.
  Revision(const fs::path& start, const std::string& name, const Environment& env);

  [[nodiscard]] const std::string& commit() const { return commit_; }
  [[nodiscard]] const std::string& tree() const { return tree_; }
  [[nodiscard]] const fs::path& root() const { return location_.root; }
  [[nodiscard]] bool is_bare() const { return location_.root == location_.git_dir; }
  [[nodiscard]] git::Reader& reader() const { return *reader_; }

  [[nodiscard]] std::optional<std::string> file(const std::string& path) const;

  /// That of a checkout with no conversions, with those submodules whose objects are here.
  [[nodiscard]] Digest fingerprint() const;

 private:
  Environment env_;
  git::Location location_;
  std::unique_ptr<git::Reader> reader_;
  std::string commit_;
  std::string tree_;
};

}  // namespace verigate::runner
