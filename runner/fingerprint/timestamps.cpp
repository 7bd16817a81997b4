#include "runner/fingerprint/timestamps.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "runner/base/files.hpp"

namespace verigate::runner {
namespace {

/// Zero if it cannot be told.
std::int64_t filesystem_of(int file) {
  struct statfs filesystem{};
  return fstatfs(file, &filesystem) == 0 ? filesystem.f_type : 0;
}

bool stamps_every_write(std::int64_t filesystem) {
  constexpr std::array<std::int64_t, 4> kKnown = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,
                                                  BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC};
  return std::ranges::count(kKnown, filesystem) > 0;
}

/// Tries the hardest case on a nameless file: a write to a mapped page that was read first.
bool stamps_mapped_writes(int folder) {
  const os::Fd file(openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, kPrivateFile));
  const std::array<timespec, 2> epoch{};
  if (!file || ftruncate(file.get(), 1) != 0 || pwrite(file.get(), "x", 1, 0) != 1 ||
      futimens(file.get(), epoch.data()) != 0) {
    return false;
  }
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (page == MAP_FAILED) return false;
  auto* const byte = static_cast<volatile char*>(page);
  *byte = static_cast<char>(*byte + 1);
  munmap(page, 1);
  struct stat status{};
  return fstat(file.get(), &status) == 0 && status.st_mtim.tv_sec != 0;
}

}  // namespace

bool is_old_enough(const Stamp& stamp, std::chrono::nanoseconds now) {
  using namespace std::chrono_literals;
  // The kernel's tick is at most 10 ms. Some filesystems keep whole seconds only.
  const bool whole_seconds = stamp.ctime % 1s == 0ns;
  return stamp.ctime + (whole_seconds ? 3000ms : 50ms) < now;
}

bool may_have_writer(int file) {
  // A read lease is refused while anybody has the file open for writing. Should somebody open it
  // meanwhile, we get SIGIO.
  [[maybe_unused]] static const auto kEarlierHandler = std::signal(SIGIO, SIG_IGN);
  if (fcntl(file, F_SETLEASE, F_RDLCK) == 0) return fcntl(file, F_SETLEASE, F_UNLCK) != 0;
  // Only owners get leases. Writing the pages back makes the next write to each a first one.
  return errno == EAGAIN ||
         sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) != 0;
}

bool StampTrust::covers(int file, const Stamp& stamp) {
  if (stamp.device == trusted_device_) return true;
  const auto type = filesystem_of(file);
  const bool is_overlay = type == OVERLAYFS_SUPER_MAGIC;
  // An overlay stamps as its upper layer does, and does not say what filesystem that is.
  if (is_overlay)
    std::call_once(tried_, [&] { overlay_stamps_ = stamps_mapped_writes(workspace_); });
  if (!(is_overlay ? overlay_stamps_ : stamps_every_write(type))) return false;
  trusted_device_ = stamp.device;
  return true;
}

bool stamps_its_entries(int root, const std::string& folder) {
  return stamps_every_write(filesystem_of(os::open_exact(root, folder).get()));
}

}  // namespace verigate::runner
