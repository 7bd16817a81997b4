#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "sandbox/path_rules.hpp"

// Before the first write to a file, an overlay copies it and the folders above it, with their
// owners. That fails with EOVERFLOW if one is foreign: of a user or group that the sandbox lacks.
namespace verigate::sandbox {

/// The users and groups of a namespaces sandbox. An ordinary user's has one of each.
class KnownIds {
 public:
  /// Throws std::system_error.
  explicit KnownIds(const Policy& policy);

  [[nodiscard]] bool are_all() const;
  [[nodiscard]] bool has_user(uid_t user) const { return has(users_, user); }
  [[nodiscard]] bool has(uid_t user, gid_t group) const {
    return has(users_, user) && has(groups_, group);
  }

 private:
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
  };

  static std::vector<Range> ranges_in(const std::string& map);
  static bool has(const std::vector<Range>& ranges, unsigned id);

  std::vector<Range> users_;
  std::vector<Range> groups_;
};

/// Whether `path`, or one of the `most` entries nearest below it, is foreign and open to our
/// writes.
bool has_foreign_files(const std::filesystem::path& path, const KnownIds& ids, std::size_t most);

/// What must be copied ahead for an overlay on `rule` to take writes, nearest its top first and up
/// to a bound: the relative paths, parents first. Paths with `rules` of their own are left out.
std::vector<std::string> foreign_files(const PathRule& rule, const Rules& rules,
                                       const KnownIds& ids);

}  // namespace verigate::sandbox
