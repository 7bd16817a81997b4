#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "receipts/record.hpp"
#include "runner/base/names.hpp"

namespace verigate::runner {

inline constexpr const char* kDefaultResults = ".verigate";
inline constexpr const char* kReceiptFile = "receipt.json";
inline constexpr const char* kJunitFile = "junit.xml";
inline constexpr const char* kDotenvFile = "verigate.env";
inline constexpr const char* kPatchFile = "changes.patch";

/// The files that a run leaves.
struct Reports {
  std::string receipt;
  std::string junit;
  receipts::Logs logs;
  std::optional<std::string> patch;
  std::optional<std::string> dotenv;
  /// By check: whole logs that are already on the disk as nameless files. `logs` may abridge them.
  std::map<std::string, os::Fd> long_logs;
};

bool holds_only_results(const fs::path& path);

/// Keeps other runs out of a folder for as long as the result lives. It leaves no file behind.
os::Fd lock_folder(const fs::path& folder, const std::string& role);

/// The folder that a run's evidence goes to.
class Results {
 public:
  /// Creates and locks `path`, which must hold no symlink, and removes earlier results. In the
  /// workspace, a folder with other files in it is refused: they would drop out of the fingerprint.
  Results(fs::path path, const fs::path& workspace, std::vector<std::string> check_names);

  /// Writes every report, the receipt last: once it is there, so is all that it binds.
  void write(const Reports& reports) const;

 private:
  void clear(int folder) const;
  [[nodiscard]] os::Fd reclaim() const;

  fs::path path_;
  std::vector<std::string> check_names_;
  os::Fd lock_;
  bool ours_alone_ = false;
  /// What the folder held before the checks, if they can reach it.
  std::optional<std::set<std::string>> entries_;
};

}  // namespace verigate::runner
