#include "sandbox/os/paths.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <deque>

#include <climits>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::os {

namespace fs = std::filesystem;

namespace {

enum class Glance : std::uint8_t { kIsReal, kIsMissing, kUnknown };

/// Most paths that are asked about hold no symlink or do not exist, which one call tells.
Glance glance_at(const std::string& path) {
  const bool is_normal = path.starts_with('/') && !path.ends_with('/') && !path.ends_with("/.") &&
                         path.find("//") == std::string::npos &&
                         path.find("/./") == std::string::npos &&
                         path.find("/..") == std::string::npos;
  const open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  const Fd file(static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
  if (file) return is_normal ? Glance::kIsReal : Glance::kUnknown;
  return errno == ENOENT ? Glance::kIsMissing : Glance::kUnknown;
}

}  // namespace

bool is_within(const fs::path& path, const fs::path& folder) {
  return text_is_within(path.native(), folder.native());
}

std::optional<fs::path> real_path(const fs::path& path) {
  std::array<char, PATH_MAX> real;
  const Glance glance = glance_at(path.native());
  if (glance == Glance::kIsReal) return path;
  if (glance == Glance::kIsMissing || realpath(path.c_str(), real.data()) == nullptr)
    return std::nullopt;
  return real.data();
}

std::optional<Resolved> follow(const fs::path& path) {
  constexpr std::size_t kMaxLinks = 40;
  if (glance_at(path.native()) == Glance::kIsReal) return Resolved{path};
  Resolved resolved;
  std::deque<fs::path> rest(path.begin(), path.end());
  while (!rest.empty()) {
    const fs::path name = rest.front();
    rest.pop_front();
    if (name.empty() || name == ".") continue;
    const fs::path next = name == ".." ? resolved.path.parent_path() : resolved.path / name;
    std::error_code no_link;
    const fs::path target = fs::read_symlink(next, no_link);
    if (no_link) {
      resolved.path = next;
      continue;
    }
    if (resolved.links.size() == kMaxLinks) return std::nullopt;
    resolved.links.emplace_back(next, target);
    rest.insert(rest.begin(), target.begin(), target.end());
  }
  return resolved;
}

std::optional<Resolved> resolve(const fs::path& path) {
  return access(path.c_str(), F_OK) == 0 ? follow(path) : std::nullopt;
}

}  // namespace verigate::sandbox::os
