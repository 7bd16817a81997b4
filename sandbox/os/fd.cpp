#include "sandbox/os/fd.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "sandbox/os/memory.hpp"

namespace verigate::sandbox::os {

Fd::~Fd() {
  if (fd_ < 0) return;
  const int pending = errno;
  close(fd_);
  errno = pending;
}

void throw_errno(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), action);
}

Fd open_at(int folder, const std::string& path, int flags, mode_t mode) {
  return Fd(check(openat(folder, path.c_str(), flags | O_CLOEXEC, mode), "open", path));
}

Fd open_file(const std::string& path, int flags, mode_t mode) {
  return open_at(AT_FDCWD, path, flags, mode);
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC), "create a pipe");
  return {.read = Fd(ends[0]), .write = Fd(ends[1])};
}

Fd open_exact(int folder, std::string_view path) {
  const std::string whole(path.substr(0, std::max<std::size_t>(path.find_last_not_of('/') + 1, 1)));
  const open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  Fd direct(static_cast<int>(
      syscall(SYS_openat2, folder, whole.empty() ? "." : whole.c_str(), &how, sizeof how)));
  if (direct || errno == ENOENT) return direct;
  // Linux before 5.6, a filter, or a path too long for one call.
  Fd current(openat(folder, path.starts_with('/') ? "/" : ".", O_PATH | O_CLOEXEC));
  while (current && !path.empty()) {
    const std::string name(path.substr(0, path.find('/')));
    path.remove_prefix(std::min(path.size(), name.size() + 1));
    if (name.empty()) continue;
    current = Fd(openat(current.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  }
  return current;
}

std::string read_all(int fd, std::size_t most, std::size_t expected) {
  std::string bytes;
  reserve_large(bytes, expected);
  std::array<char, 16384> buffer;
  while (bytes.size() < most) {
    const std::size_t wanted = std::min(buffer.size(), most - bytes.size());
    const ssize_t got = check(TEMP_FAILURE_RETRY(read(fd, buffer.data(), wanted)), "read");
    if (got == 0) break;
    bytes.append(buffer.data(), static_cast<std::size_t>(got));
  }
  return bytes;
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = check(TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size())), "write");
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::vector<FolderEntry> list_folder(int folder) {
  std::vector<FolderEntry> entries;
  alignas(dirent64) std::array<char, 32768> buffer;
  check(lseek(folder, 0, SEEK_SET), "list a folder");
  while (const ssize_t got =
             check(getdents64(folder, buffer.data(), buffer.size()), "list a folder")) {
    for (ssize_t at = 0; at < got;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += entry->d_reclen;
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") continue;
      struct stat status{};
      const bool looked_up = entry->d_type == DT_UNKNOWN &&
                             fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0;
      const auto type = static_cast<unsigned char>(IFTODT(status.st_mode));
      entries.push_back({.name = std::string(name), .type = looked_up ? type : entry->d_type});
    }
  }
  return entries;
}

std::vector<FolderEntry> some_entries(const std::string& folder, std::size_t most) {
  std::vector<FolderEntry> listing;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  for (const dirent* entry = nullptr;
       stream && listing.size() < most && (entry = readdir(stream.get())) != nullptr;) {
    const std::string name = entry->d_name;
    if (name != "." && name != "..") listing.push_back({name, entry->d_type});
  }
  return listing;
}

std::vector<char*> exec_array(std::vector<std::string>& words) {
  std::vector<char*> array(words.size() + 1);
  std::ranges::transform(words, array.begin(), [](std::string& word) { return word.data(); });
  return array;
}

}  // namespace verigate::sandbox::os
