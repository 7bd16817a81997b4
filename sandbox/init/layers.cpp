#include "sandbox/init/layers.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <system_error>

#include <climits>

namespace verigate::sandbox::init {
namespace {

constexpr int kFolder = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

/// Holds this sandbox's layers. It stays open, since the host is out of sight later.
os::Fd& own_folder() {
  static os::Fd folder;
  return folder;
}

os::Fd new_folder(const std::string& name, mode_t mode) {
  const int parent = own_folder().get();
  if (mkdirat(parent, name.c_str(), 0) != 0 || fchmodat(parent, name.c_str(), mode, 0) != 0)
    return {};
  return os::open_exact(parent, name);
}

std::vector<os::FolderEntry> entries_of(const os::Fd& folder) {
  try {
    return folder ? os::list_folder(folder.get()) : std::vector<os::FolderEntry>();
  } catch (const std::system_error&) {
    return {};  // The command has just removed it.
  }
}

bool copy_file(const os::Fd& source, const struct stat& status, int folder, const char* name) {
  const os::Fd from(open(source.proc_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (!from) return false;
  const os::Fd to(openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         (status.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR));
  if (to && sendfile(to.get(), from.get(), nullptr, static_cast<std::size_t>(status.st_size)) ==
                status.st_size)
    return true;
  unlinkat(folder, name, 0);
  return false;
}

bool copy_entry(const os::Fd& source, const struct stat& status, int folder, const char* name) {
  if (S_ISREG(status.st_mode)) return copy_file(source, status, folder, name);
  if (S_ISDIR(status.st_mode)) {
    // With its setgid bit, or git would try to set that.
    return mkdirat(folder, name, 0) == 0 &&
           fchmodat(folder, name, (status.st_mode & ALLPERMS) | S_IRWXU, 0) == 0;
  }
  std::array<char, PATH_MAX> target{};
  return readlinkat(source.get(), "", target.data(), target.size() - 1) > 0 &&
         symlinkat(target.data(), folder, name) == 0;
}

}  // namespace

std::optional<Layer> layer_on_disk(const std::string& store, mode_t mode) {
  if (std::string path = store + "/XXXXXX"; !own_folder() && mkdtemp(path.data()) != nullptr)
    own_folder() = os::Fd(open(path.c_str(), kFolder));
  static int count = 0;
  const std::string name = std::to_string(++count);
  Layer layer = {new_folder(name, mode), new_folder(name + "-work", S_IRWXU)};
  if (!layer.upper || !layer.work) return std::nullopt;
  return layer;
}

std::uint64_t bytes_in_disk_layers() {
  if (!own_folder()) return 0;
  constexpr std::uint64_t kBlock = 512;
  std::uint64_t bytes = 0;
  for (std::vector<std::string> pending = {"."}; !pending.empty();) {
    const std::string path = std::move(pending.back());
    pending.pop_back();
    const os::Fd found = os::open_exact(own_folder().get(), path);
    const os::Fd folder(openat(found.get(), ".", kFolder));
    for (const os::FolderEntry& entry : entries_of(folder)) {
      struct stat status{};
      if (fstatat(folder.get(), entry.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
      if (S_ISDIR(status.st_mode)) {
        pending.push_back(std::string(path).append("/").append(entry.name));
      } else if (status.st_nlink > 0) {
        bytes += static_cast<std::uint64_t>(status.st_blocks) * kBlock / status.st_nlink;
      }
    }
  }
  return bytes;
}

void copy_ahead(const os::Fd& lower, const os::Fd& upper, const std::vector<std::string>& paths) {
  std::vector<std::pair<std::string, std::array<timespec, 2>>> times;
  for (const std::string& path : paths) {
    const std::size_t name = path.rfind('/') + 1;
    const os::Fd source = os::open_exact(lower.get(), path);
    const os::Fd folder = os::open_exact(upper.get(), path.substr(0, name));
    struct stat status{};
    if (fstat(source.get(), &status) == 0 && copy_entry(source, status, folder.get(), &path[name]))
      times.push_back({path, {status.st_atim, status.st_mtim}});
  }
  // Last, since a new entry changes its folder's.
  for (const auto& [path, both] : times)
    utimensat(upper.get(), path.c_str(), both.data(), AT_SYMLINK_NOFOLLOW);
}

}  // namespace verigate::sandbox::init
