#include "runner/workspace/write_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "runner/base/parallel.hpp"
#include "sandbox/os/cgroups.hpp"

namespace verigate::runner {
namespace {

constexpr std::uint32_t kOfItself = IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF | IN_DONT_FOLLOW;
// Closing a file that was open for writing is the only sign of a write through mmap.
constexpr std::uint32_t kOfFile = kOfItself | IN_MODIFY | IN_CLOSE_WRITE;
constexpr std::uint32_t kOfFolder = kOfItself | IN_CREATE | IN_DELETE | IN_MOVE;

/// The user's editor and the checks themselves draw on the same allowance.
bool can_spare(std::size_t watches) {
  const std::string most = os::read_setting("/proc/sys/fs/inotify/max_user_watches");
  return watches <= std::strtoull(most.c_str(), nullptr, 10) / 2;
}

}  // namespace

WriteWatch::WriteWatch(fs::path root, const Snapshot& files)
    : root_(std::move(root)), files_(files) {
  if (!can_spare(files.files.size() + files.listed.size())) return;
  events_ = os::Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  watched_.resize(files.files.size());
  resume(files);
}

bool WriteWatch::is_quiet() {
  listen();
  return events_ && !since_mark_.anything;
}

bool WriteWatch::has_heard_of(const std::string& path) {
  listen();
  const File* file = files_.find(path);
  if (!events_ || file == nullptr) return true;
  const int watch = watched_.at(static_cast<std::size_t>(file - files_.files.data())).watch;
  return before_mark_.everything || since_mark_.everything ||
         before_mark_.watches.contains(watch) || since_mark_.watches.contains(watch);
}

void WriteWatch::mark() {
  listen();
  before_mark_ = std::exchange(since_mark_, {});
}

void WriteWatch::listen() {
  std::array<char, 65536> bytes;
  while (events_) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(events_.get(), bytes.data(), bytes.size()));
    if (size < 0 && errno == EAGAIN) return;
    if (size <= 0) events_ = {};
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, bytes.data() + at, sizeof event);
      const bool moved_folder = (event.mask & IN_ISDIR) != 0 && (event.mask & IN_MOVE) != 0;
      since_mark_.anything = true;
      since_mark_.everything |= moved_folder || (event.mask & (IN_Q_OVERFLOW | IN_UNMOUNT)) != 0;
      since_mark_.watches.insert(event.wd);
    }
  }
}

void WriteWatch::resume(const Snapshot& later) {
  before_mark_ = {};
  if (!events_) return;
  std::atomic<bool> has_all = true;
  const auto add = [&](const std::string& path, std::uint32_t events) {
    const int watch =
        inotify_add_watch(events_.get(), (root_.native() + "/" + path).c_str(), events);
    if (watch < 0) has_all = false;
    return watch;
  };
  for (const Listed& entry : later.listed)
    add(entry.path, entry.path.empty() || entry.path.ends_with('/') ? kOfFolder : kOfFile);
  for_each_range(watched_.size(), true, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end && has_all; ++i) {
      const File& file = later.files.at(i);
      const Stamp& stamp = file.content.stamp;
      if (watched_[i].watch < 0 || watched_[i].inode != stamp.inode ||
          watched_[i].ctime != stamp.ctime)
        watched_[i] = {add(file.path, kOfFile), stamp.inode, stamp.ctime};
    }
  });
  if (!has_all) events_ = {};
}

}  // namespace verigate::runner
