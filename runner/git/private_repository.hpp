#pragma once

#include <map>
#include <optional>
#include <span>

#include "runner/git/program.hpp"
#include "runner/git/reader.hpp"

namespace verigate::runner::git {

/// What private repositories work with.
struct Workshop {
  fs::path git;
  Environment host;
  fs::path scratch;  ///< An empty folder.
  int lock = -1;     ///< As in Program.
};

/// A new repository that is like a fresh clone of another: it has that one's refs and remotes, and
/// none of its other settings or hooks. It borrows the objects, and writes nothing there. Failures
/// throw std::runtime_error.
class PrivateRepository {
 public:
  /// Creates the git folder of `place`. The refs are those of the first of `origins`, if any.
  PrivateRepository(Workshop workshop, Location place, std::vector<Location> origins);

  [[nodiscard]] const Location& location() const { return place_; }
  [[nodiscard]] const std::vector<Location>& origins() const { return origins_; }
  [[nodiscard]] receipts::Algorithm algorithm() const { return algorithm_; }
  [[nodiscard]] Reader& reader() const { return *reader_; }
  /// Where the origins keep the content of LFS files.
  [[nodiscard]] const std::vector<fs::path>& lfs_stores() const { return lfs_stores_; }

  /// The branch that `name`, such as HEAD, stands for in the origin: refs/heads/NAME.
  [[nodiscard]] std::optional<std::string> branch_named(const std::string& name) const;
  void set_head(const std::string& commit, const std::optional<std::string>& branch) const;

  /// From here on git stores and writes files byte for byte, but for those of LFS.
  void convert_nothing();
  [[nodiscard]] bool converts() const { return converts_; }

  /// Stores files of `folder`, the origin's work tree, as `git add` would there. `known` are their
  /// entries so far, and attributes files that are not checked out. Gives the index that results.
  [[nodiscard]] std::vector<Entry> add(const fs::path& folder,
                                       const std::vector<std::string>& paths,
                                       std::span<const Entry> known) const;
  /// Of sorted entries.
  [[nodiscard]] std::string write_tree(std::span<const Entry> entries) const;
  /// The same tree and parents always give the same commit.
  [[nodiscard]] std::string commit(const std::string& tree,
                                   const std::vector<std::string>& parents) const;

  struct Merge {
    std::string commit;  ///< Empty if there are conflicts.
    std::vector<std::string> conflicts;
  };
  [[nodiscard]] Merge merge(const std::string& base, const std::string& other) const;

  /// Writes `paths` below `folder`, LFS files as their pointers. `entries` hold those and all
  /// attributes files, in order. Several threads may call it at once.
  void check_out(const std::vector<std::string>& paths, std::span<const Entry> entries,
                 const fs::path& folder) const;
  /// Has git-lfs, if it is installed, add its hooks and settings, as it does in a clone. Otherwise
  /// it would when a check first calls git, and that would count as the check's change.
  void introduce_lfs() const;
  /// Those of each path, by the attributes files in `entries`.
  [[nodiscard]] std::vector<Attributes> attributes(const std::vector<std::string>& paths,
                                                   std::span<const Entry> entries) const;
  /// Stands for all that git's commands can tell of it beyond the files.
  [[nodiscard]] Digest history() const;
  /// A digest of the settings that decide the bytes which check_out() writes.
  [[nodiscard]] Digest conversions() const;
  /// The settings in a blob that has the format of git's configuration.
  [[nodiscard]] std::map<std::string, std::string> settings_in(const Digest& blob) const;

 private:
  [[nodiscard]] Program program_for(const Location& location) const;
  [[nodiscard]] Location with_index(Location location, std::span<const Entry> entries) const;
  [[nodiscard]] Location without_files() const;
  [[nodiscard]] Program in_origin() const;
  [[nodiscard]] Environment authorship(const std::vector<std::string>& parents) const;
  std::string adopt_origin();

  Workshop workshop_;
  Location place_;
  std::vector<Location> origins_;
  receipts::Algorithm algorithm_ = receipts::Algorithm::kSha1;
  bool converts_ = true;
  std::vector<fs::path> lfs_stores_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace verigate::runner::git
