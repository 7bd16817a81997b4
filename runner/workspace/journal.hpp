// The state folder's account of changes that `fix` makes to the user's files.

#pragma once

#include <optional>
#include <set>
#include <vector>

#include "runner/fingerprint/baseline.hpp"

namespace verigate::runner {

/// A regular file, or a symlink and its target.
struct FileImage {
  mode_t mode = 0;  ///< As stat gives it.
  std::string bytes;
};

struct Replacement {
  std::string path;
  std::optional<FileImage> before;
  std::optional<FileImage> after;
};

struct Transaction {
  std::vector<Replacement> files;
  std::set<std::string> empty_folders;  ///< They were there before, so no deletion removes them.
  std::string token;                    ///< In the names of its temporary files.
  bool is_undo = false;
};

/// Only one lives at a time, so a pending transaction that it finds is that of a dead process.
/// Failures throw std::runtime_error.
class Journal {
 public:
  explicit Journal(const Workspace& workspace);

  /// Cheap, and creates nothing.
  static bool has_pending(const Workspace& workspace);

  [[nodiscard]] std::optional<Transaction> pending() const;
  /// The one that can be undone.
  [[nodiscard]] std::optional<Transaction> last() const;
  [[nodiscard]] const fs::path& pending_file() const { return pending_file_; }

  /// It is on the disk when this returns.
  void begin(const Transaction& transaction) const;
  void commit(const Transaction& transaction) const;
  void abandon() const;

 private:
  std::string name_;
  os::Fd pending_;
  os::Fd done_;
  fs::path pending_file_;
};

}  // namespace verigate::runner
