#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/git/location.hpp"
#include "runner/git/objects.hpp"

namespace verigate::runner::git {

/// What git saw of a file when it last found it equal to its index entry.
struct IndexStamp {
  std::uint32_t ctime_seconds = 0;
  std::uint32_t ctime_nanoseconds = 0;
  std::uint32_t inode = 0;
  std::uint32_t size = 0;

  bool operator==(const IndexStamp&) const = default;
};

/// A path in the index or in a commit.
struct Entry {
  std::string path;
  Mode mode = Mode::kFile;
  Digest id;
  bool conflicted = false;
  bool skip_worktree = false;
  bool intent_to_add = false;
  bool assume_unchanged = false;  ///< Never believed.
  IndexStamp stamp;
};

/// The attributes that change a file's bytes on their way into git.
inline constexpr std::array kConversionAttributes = {"text",   "crlf",  "eol",
                                                     "filter", "ident", "working-tree-encoding"};

/// Name to "set", "unset" or a value. Those that are not specified are absent.
using Attributes = std::map<std::string, std::string>;

inline constexpr const char* kNotesRef = "refs/notes/verigate";
inline constexpr const char* kNotesCommit = "refs/notes/verigate^{commit}";
inline constexpr const char* kNotesMessage = "Add receipts";

/// The first two digits of each object's id, then the rest, then its note.
using NoteFolders = std::map<std::string, std::map<std::string, Digest>>;

/// Reads one repository. It runs no filter, hook or helper, and fetches nothing. Failures throw.
class Reader {
 public:
  virtual ~Reader() = default;

  /// `key` is in lower case. A key with no value reads as "true".
  virtual std::optional<std::string> config(const std::string& key) = 0;
  /// Empty on an unborn branch.
  virtual std::optional<std::string> head() = 0;
  /// The object that git's revision syntax names, such as "main^{commit}" or "HEAD:a.txt".
  virtual std::optional<std::string> resolve(const std::string& name) = 0;
  virtual std::vector<Entry> index() = 0;
  virtual std::vector<Entry> files_of(const std::string& commit) = 0;
  virtual std::vector<Attributes> attributes(const std::vector<std::string>& paths) = 0;
  virtual std::optional<std::string> blob(const Digest& id) = 0;

  /// The object's note under kNotesRef; empty if it has none.
  virtual std::string note(const std::string& object) = 0;

  // The only writes are for notes.

  virtual Digest write_blob(const std::string& bytes) = 0;
  /// Gives a commit that no ref names yet.
  virtual std::string write_notes(const NoteFolders& folders,
                                  const std::optional<std::string>& parent) = 0;
  /// Fails unless kNotesRef is still at `from`.
  virtual void move_notes(const std::optional<std::string>& from, const std::string& to) = 0;

  /// False if reading runs a program, which would obey whatever a check left in the workspace.
  [[nodiscard]] virtual bool is_safe_after_checks() const = 0;
};

inline receipts::Algorithm algorithm_of(Reader& reader) {
  const bool is_sha256 = reader.config("extensions.objectformat") == "sha256";
  return is_sha256 ? receipts::Algorithm::kSha256 : receipts::Algorithm::kSha1;
}

std::unique_ptr<Reader> read_with_libgit2(const Location& location, const Environment& env);
std::unique_ptr<Reader> read_with_program(const fs::path& git, const Location& location,
                                          const Environment& env);

}  // namespace verigate::runner::git
