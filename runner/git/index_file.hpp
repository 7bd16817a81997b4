#pragma once

#include <sys/stat.h>

#include <vector>

#include "runner/git/reader.hpp"

namespace verigate::runner::git {

// Git's index, versions 2 to 4 with SHA-1. libgit2 takes several times as long to read one, which
// in a large tree would be half of a cached fingerprint.

/// Empty if it is damaged or of another kind, such as split or sparse.
std::optional<std::vector<Entry>> parse_index(std::string_view bytes);

/// Likewise. A file that is not there is an index with no entries.
std::optional<std::vector<Entry>> read_index_file(const fs::path& file);

/// Makes an index of version 2, with no flags.
class IndexWriter {
 public:
  IndexWriter(receipts::Algorithm algorithm, std::size_t count);

  /// In order. Git takes the file for unchanged while it has that `status`.
  void add(const Entry& entry, const struct stat& status = {});
  std::string finish();

 private:
  void add_number(std::uint64_t value, std::size_t size);

  receipts::Algorithm algorithm_;
  std::string bytes_ = "DIRC";
};

}  // namespace verigate::runner::git
