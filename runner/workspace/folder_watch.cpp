#include "runner/workspace/folder_watch.hpp"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace verigate::runner {

void FolderWatch::watch(const fs::path& root, const Snapshot& snapshot) {
  // Closing a file that was open for writing is the only sign of a write through mmap.
  constexpr std::uint32_t kWrites =
      IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_DONT_FOLLOW;
  if (has_failed_) return;
  if (!events_) events_ = os::Fd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  std::array<char, 65536> earlier;
  while (read(events_.get(), earlier.data(), earlier.size()) > 0) {
  }
  for (const Listed& folder : snapshot.listed) {
    has_failed_ =
        inotify_add_watch(events_.get(), (root.native() + "/" + folder.path).c_str(), kWrites) < 0;
    if (!has_failed_) continue;
    events_ = {};  // Other programs of the user's need the watches.
    return;
  }
}

bool FolderWatch::is_quiet() const {
  pollfd events = {.fd = events_.get(), .events = POLLIN};
  return events_ && poll(&events, 1, 0) == 0;
}

}  // namespace verigate::runner
