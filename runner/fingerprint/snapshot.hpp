#pragma once

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "receipts/record.hpp"
#include "runner/git/objects.hpp"

namespace verigate::runner {

/// What stat says of a file. Programs can restore its size and mtime, but not its ctime.
struct Stamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::chrono::nanoseconds mtime{};
  std::chrono::nanoseconds ctime{};

  static Stamp of(const struct stat& status);
  /// All zeros if nothing is there. Throws std::system_error.
  static Stamp at(int folder, const std::string& path);
  bool operator==(const Stamp&) const = default;
};

/// What is known of a file's bytes.
struct Content {
  Stamp stamp;
  Digest id;       ///< Its git blob id in SHA-256 form.
  Digest sha1_id;  ///< All zeros unless it was asked for.

  [[nodiscard]] const Digest& id_in(receipts::Algorithm algorithm) const {
    return algorithm == receipts::Algorithm::kSha1 ? sha1_id : id;
  }
};

/// A regular file or symlink that the fingerprint covers.
struct File {
  std::string path;
  bool tracked = false;
  bool in_upper_layer = false;
  /// Whether any later write must change the stamp, so that an equal stamp proves equal bytes.
  bool settled = false;
  std::uint16_t links = 1;
  std::uint16_t permissions = 0;
  git::Mode mode = git::Mode::kFile;
  uid_t owner = 0;
  gid_t group = 0;
  Content content;

  /// Sets all that stat tells.
  void note(const struct stat& status);
};

/// A folder that was listed, or a cache's ignore file.
struct Listed {
  std::string path;
  Stamp stamp;  ///< From just before.
  /// Each as its type, its name and a NUL. Empty unless the stamp vouches for them.
  std::string entries;
  bool recalled = false;  ///< They come from an earlier look.
};

/// The covered part of a tree at one moment. Paths are relative; those of folders end in '/'.
struct Snapshot {
  std::vector<File> files;                        ///< Sorted by path.
  std::map<std::string, std::string> unreadable;  ///< Path to cause.
  std::vector<Listed> listed;
  std::chrono::nanoseconds listed_at{};
  std::set<std::string> git_entries;       ///< Everything named `.git`.
  std::set<std::string> ignored_folders;   ///< The outermost ones.
  std::vector<std::string> ignored_files;  ///< Those in no ignored folder.
  std::vector<std::string> strays;         ///< Those of both that git itself does not ignore.
  std::set<std::string> locally_ignored;   ///< By rules outside the tree alone.
  std::set<std::string> caches;            ///< New folders that ignore themselves.

  [[nodiscard]] const File* find(std::string_view path) const;
  [[nodiscard]] std::span<const File> below(std::string_view folder) const;
  /// Whether the path, with no final slash, is a covered file or a folder that holds one.
  [[nodiscard]] bool covers(const std::string& path) const;
};

/// The fingerprint of these files.
Digest tree_id(std::span<const File> files);

struct Difference {
  std::vector<receipts::Change> changes;  ///< Sorted by path.
  std::vector<std::string> touched;       ///< Written, but the same as before.
};

Difference compare(const Snapshot& before, const Snapshot& after);

}  // namespace verigate::runner
