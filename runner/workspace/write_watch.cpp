#include "runner/workspace/write_watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <span>

#include "runner/base/parallel.hpp"
#include "sandbox/os/cgroups.hpp"

namespace verigate::runner {
namespace {

constexpr std::uint32_t kOfItself = IN_ATTRIB | IN_MOVE_SELF | IN_DELETE_SELF | IN_DONT_FOLLOW;
constexpr std::uint32_t kOfFile = kOfItself | IN_MODIFY | IN_OPEN | IN_CLOSE_WRITE;
constexpr std::uint32_t kOfFolder = kOfItself | IN_CREATE | IN_DELETE | IN_MOVE;

/// The user's editor and the checks themselves draw on the same allowance.
bool can_spare(std::size_t watches) {
  const std::string most = os::read_setting("/proc/sys/fs/inotify/max_user_watches");
  return watches <= std::strtoull(most.c_str(), nullptr, 10) / 2;
}

/// One of `parts` runs of neighbours that together make up `items`.
template <typename Item>
std::span<const Item> share_of(const std::vector<Item>& items, std::size_t part,
                               std::size_t parts) {
  const std::size_t first = items.size() * part / parts;
  return std::span(items).subspan(first, items.size() * (part + 1) / parts - first);
}

}  // namespace

WriteWatch::WriteWatch(fs::path root, const Snapshot& files)
    : root_(std::move(root)), files_(files) {
  if (!can_spare(files.files.size() + files.listed.size())) return;
  while (queues_.size() < kQueues) queues_.emplace_back(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  watched_.resize(files.files.size());
  resume(files);
}

bool WriteWatch::is_quiet() {
  listen();
  opened_.merge(std::exchange(just_opened_, {}));
  return !queues_.empty() && !since_mark_.anything;
}

bool WriteWatch::has_heard_of(const std::string& path) {
  listen();
  const File* file = files_.find(path);
  if (queues_.empty() || file == nullptr) return true;
  const Watch watch = watched_.at(static_cast<std::size_t>(file - files_.files.data())).watch;
  // One that was opened has been looked at after every check since.
  return opened_.contains(watch) || before_mark_.everything || since_mark_.everything ||
         before_mark_.watches.contains(watch) || since_mark_.watches.contains(watch);
}

void WriteWatch::mark() {
  listen();
  opened_.merge(std::exchange(just_opened_, {}));
  before_mark_ = std::exchange(since_mark_, {});
}

void WriteWatch::resume(const Snapshot& later) {
  before_mark_ = {};
  // Any file may now be open.
  if (has_lost_events_) queues_.clear();
  std::atomic<bool> has_all = true;
  for_each_range(queues_.size(), true, [&](std::size_t begin, std::size_t end) {
    for (std::size_t queue = begin; queue < end; ++queue) {
      if (!follow(queue, later)) has_all = false;
    }
  });
  if (!has_all) queues_.clear();
}

void WriteWatch::listen() {
  std::array<char, 65536> bytes;
  for (std::size_t queue = 0; queue < queues_.size();) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(queues_[queue].get(), bytes.data(), bytes.size()));
    if (size < 0 && errno == EAGAIN) {
      ++queue;
    } else if (size <= 0) {
      queues_.clear();
    }
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, bytes.data() + at, sizeof event);
      note({queue, event.wd}, event.mask);
    }
  }
}

void WriteWatch::note(Watch watch, std::uint32_t event) {
  if (event == IN_OPEN) {
    just_opened_.insert(watch);
    return;
  }
  has_lost_events_ |= (event & (IN_Q_OVERFLOW | IN_UNMOUNT)) != 0;
  since_mark_.anything = true;
  since_mark_.everything |= has_lost_events_ || (event == IN_MOVE_SELF && folders_.contains(watch));
  // Whoever had it open from before may have written at any time.
  if (event != IN_CLOSE_WRITE) since_mark_.watches.insert(watch);
}

/// False if the host refuses a watch.
bool WriteWatch::follow(std::size_t queue, const Snapshot& later) {
  const auto add = [&](const std::string& path, std::uint32_t events) {
    return inotify_add_watch(queues_[queue].get(), (root_.native() + "/" + path).c_str(), events);
  };
  // All in one queue, where a folder that is added again keeps its one watch.
  for (const Listed& entry : queue == 0 ? std::span(later.listed) : std::span<const Listed>()) {
    const bool is_folder = entry.path.empty() || entry.path.ends_with('/');
    const int number = add(entry.path, is_folder ? kOfFolder : kOfFile);
    if (number < 0) return false;
    if (is_folder && !later.below(entry.path).empty()) folders_.emplace(queue, number);
  }
  for (const File& file : share_of(later.files, queue, kQueues)) {
    Watched& known = watched_.at(static_cast<std::size_t>(&file - later.files.data()));
    const Stamp& stamp = file.content.stamp;
    if (known.watch.second < 0 || known.inode != stamp.inode || known.ctime != stamp.ctime)
      known = {{queue, add(file.path, kOfFile)}, stamp.inode, stamp.ctime};
    if (known.watch.second < 0) return false;
  }
  return true;
}

}  // namespace verigate::runner
