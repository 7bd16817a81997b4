#include "runner/output/writer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include <climits>

#include "runner/base/failure.hpp"
#include "runner/base/signals.hpp"

namespace verigate::runner {
namespace {

using Clock = std::chrono::steady_clock;

/// Little more than fits, so that a slow reader is seen to make progress.
std::size_t piece_for(int fd) {
  constexpr std::size_t kUnlessPipe = 16384;
  int unread = 0;
  const int capacity = fcntl(fd, F_GETPIPE_SZ);
  if (capacity < 0 || ioctl(fd, FIONREAD, &unread) != 0) return kUnlessPipe;
  return static_cast<std::size_t>(std::max(capacity - unread, PIPE_BUF));
}

/// Returns how much is done with. All of it is, if the descriptor fails.
std::size_t write_some(int fd, std::string_view text) {
  const ssize_t sent =
      TEMP_FAILURE_RETRY(::write(fd, text.data(), std::min(text.size(), piece_for(fd))));
  if (sent >= 0) return static_cast<std::size_t>(sent);
  // Another program may have left a shared descriptor non-blocking.
  if (errno != EAGAIN) return text.size();
  pollfd writable = {fd, POLLOUT, 0};
  poll(&writable, 1, -1);
  return 0;
}

/// A person may be reading in a pager, and can interrupt us.
bool is_attended() {
  return isatty(STDIN_FILENO) == 1 || isatty(STDOUT_FILENO) == 1 || isatty(STDERR_FILENO) == 1;
}

void say_output_is_lost() {
  constexpr std::string_view kText =
      "verigate: nothing is reading the output, so the rest of it is dropped\n  'verigate show' "
      "prints the result, and the logs are beside the receipt.\n";
  pollfd writable = {STDERR_FILENO, POLLOUT, 0};
  if (poll(&writable, 1, 0) == 1) write_some(STDERR_FILENO, kText);
}

}  // namespace

struct Writer::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::pair<int, std::string>> waiting;
  std::optional<int> writing_to;
  std::atomic<Clock::time_point> progressed_at;
  bool closed = false;

  [[nodiscard]] bool is_idle() const { return waiting.empty() && !writing_to; }

  [[nodiscard]] bool is_stalled() const {
    constexpr std::chrono::seconds kPatience{10};
    return writing_to && Clock::now() - progressed_at.load() > kPatience && !is_attended();
  }

  void drain() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return closed || !waiting.empty(); });
      if (closed) return;
      const auto [fd, text] = std::move(waiting.front());
      waiting.pop_front();
      writing_to = fd;
      progressed_at = Clock::now();
      lock.unlock();
      for (std::string_view rest = text; !rest.empty(); progressed_at = Clock::now())
        rest.remove_prefix(write_some(fd, rest));
      lock.lock();
      writing_to.reset();
      changed.notify_all();
    }
  }
};

Writer::Writer() : queue_(std::make_shared<Queue>()) {
  // Detached, because a blocked write cannot be joined.
  try {
    std::thread([queue = queue_] { queue->drain(); }).detach();
  } catch (const std::system_error& error) {
    // The first thread of a run. The C library starts processes in the same way.
    throw Failure(ExitCode::kNoIsolation,
                  "the sandbox cannot be set up: start a thread: " + error.code().message(),
                  "Raise the limit on processes or, in a container, update its engine: a seccomp "
                  "profile must allow clone3 or refuse it with ENOSYS.");
  }
}

Writer::~Writer() {
  flush();
  const std::scoped_lock lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

void Writer::flush() {
  constexpr std::chrono::milliseconds kPatience{300};
  std::unique_lock lock(queue_->mutex);
  const auto is_done = [&] { return queue_->closed || queue_->is_idle(); };
  while (!queue_->changed.wait_for(lock, kPatience, is_done) && stop_signal() == 0) {
    if (!queue_->is_stalled()) continue;
    queue_->closed = true;
    say_output_is_lost();
  }
}

void Writer::write(int fd, std::string_view text) {
  const std::scoped_lock lock(queue_->mutex);
  if (queue_->waiting.empty() || queue_->waiting.back().first != fd)
    queue_->waiting.emplace_back(fd, "");
  queue_->waiting.back().second += text;
  queue_->changed.notify_all();
}

bool Writer::is_idle() const {
  const std::scoped_lock lock(queue_->mutex);
  return queue_->is_idle();
}

}  // namespace verigate::runner
