#include "runner/output/writer.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "runner/signals.hpp"

namespace verigate::runner {
namespace {

void write_or_drop(int fd, std::string_view text) {
  while (!text.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::write(fd, text.data(), text.size()));
    if (sent >= 0) {
      text.remove_prefix(static_cast<std::size_t>(sent));
      continue;
    }
    // Another program may have left a shared descriptor non-blocking.
    if (errno != EAGAIN) return;
    pollfd writable = {fd, POLLOUT, 0};
    poll(&writable, 1, -1);
  }
}

}  // namespace

struct Writer::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::pair<int, std::string>> waiting;
  bool writing = false;
  bool closed = false;

  [[nodiscard]] bool is_idle() const { return waiting.empty() && !writing; }

  void drain() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return closed || !waiting.empty(); });
      if (closed) return;
      const auto [fd, text] = std::move(waiting.front());
      waiting.pop_front();
      writing = true;
      lock.unlock();
      write_or_drop(fd, text);
      lock.lock();
      writing = false;
      changed.notify_all();
    }
  }
};

Writer::Writer() : queue_(std::make_shared<Queue>()) {
  // Detached, because a blocked write cannot be joined.
  std::thread([queue = queue_] { queue->drain(); }).detach();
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
  const auto is_done = [&] { return queue_->is_idle(); };
  while (!queue_->changed.wait_for(lock, kPatience, is_done) && stop_signal() == 0) {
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
