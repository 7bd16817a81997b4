#pragma once

#include <set>
#include <string>
#include <vector>

#include "receipts/record.hpp"

namespace verigate::receipts {

struct NamedPaths {
  std::vector<std::string> paths;
  std::size_t unnamed = 0;  ///< At least this many more were cut from a record's list.
};

/// What passing checks could have seen besides the files that the fingerprint names.
struct Caveats {
  NamedPaths ignored;
  NamedPaths touched;  ///< Written or moved during a run, and the same afterwards.
  NamedPaths caches;
  bool ignored_unknown = false;            ///< A record is older than its `ignored` field.
  std::map<std::string, Carried> carried;  ///< By check.
  std::set<std::string> flaky;
  std::set<std::string> allowed_failures;  ///< Those that passed in none of the records.

  /// Caches do not count: like all ignored files that appear during a run, they are checks' output.
  [[nodiscard]] bool is_exact() const {
    return ignored.paths.empty() && touched.paths.empty() && !ignored_unknown;
  }
};

/// Those of all the records together.
Caveats caveats_of(const std::vector<RunRecord>& records);

/// An indented line for each kind.
std::string describe(const Caveats& caveats);

}  // namespace verigate::receipts
