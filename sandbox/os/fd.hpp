#pragma once

#include <sys/types.h>

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace verigate::sandbox::os {

/// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }

  /// A path that leads to exactly this file, whatever has happened to its name.
  [[nodiscard]] std::string proc_path() const { return "/proc/self/fd/" + std::to_string(fd_); }

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};

/// Throws std::system_error for errno, with `action` as its text.
[[noreturn]] void throw_errno(const std::string& action);

/// Passes on the result of a system call, or throws if it is negative.
template <typename Result>
Result check(Result result, std::string_view action, std::string_view subject = "") {
  if (result < 0)
    throw_errno(std::string(action).append(subject.empty() ? "" : " ").append(subject));
  return result;
}

/// Every descriptor made here closes on exec. Failures throw.
Fd open_at(int folder, const std::string& path, int flags, mode_t mode = 0);
Fd open_file(const std::string& path, int flags, mode_t mode = 0);
Pipe make_pipe();

/// Opens a path with O_PATH, following no symlink. A symlink at the end is itself what is opened.
/// The result is empty, with errno set, on failure.
Fd open_exact(int folder, std::string_view path);

/// Reads until the end of the file, or until it has `most` bytes.
std::string read_all(int fd, std::size_t most = std::numeric_limits<std::size_t>::max(),
                     std::size_t expected = 0);
void write_all(int fd, std::string_view bytes);

struct FolderEntry {
  std::string name;
  unsigned char type = 0;  ///< A DT_ value.
};

/// The entries of a folder opened for reading, less "." and "..".
std::vector<FolderEntry> list_folder(int folder);
/// Up to `most` of them, with the types that the filesystem tells. Empty if it cannot be listed.
std::vector<FolderEntry> some_entries(const std::string& folder,
                                      std::size_t most = std::numeric_limits<std::size_t>::max());

/// The null-terminated array that exec takes. It points into `words`.
std::vector<char*> exec_array(std::vector<std::string>& words);

}  // namespace verigate::sandbox::os
