#pragma once

#include <memory>
#include <optional>
#include <string>

#include "runner/git/repository.hpp"

namespace verigate::runner::git {

/// A commit, read from a repository's objects alone.
class Revision {
 public:
  /// In the repository that holds `start`, which may be bare. Throws Failure.
  Revision(const fs::path& start, const std::string& name, const Environment& env);

  [[nodiscard]] const std::string& commit() const { return commit_; }
  [[nodiscard]] const std::string& tree() const { return tree_; }
  [[nodiscard]] const Location& location() const { return location_; }
  [[nodiscard]] const fs::path& root() const { return location_.root; }
  [[nodiscard]] bool is_bare() const { return location_.root == location_.git_dir; }
  [[nodiscard]] Reader& reader() const { return *reader_; }

  [[nodiscard]] std::optional<std::string> file(const std::string& path) const;

 private:
  Location location_;
  std::unique_ptr<Reader> reader_;
  std::string commit_;
  std::string tree_;
};

/// Throws Failure, naming `path`, if the repository lacks the object.
std::string read_blob(Reader& reader, const Digest& id, const std::string& path);

}  // namespace verigate::runner::git
