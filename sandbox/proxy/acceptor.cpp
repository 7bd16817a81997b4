#include "sandbox/proxy/acceptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <condition_variable>
#include <mutex>

namespace verigate::sandbox {

struct Acceptor::Shared : std::enable_shared_from_this<Shared> {
  std::size_t most = 0;
  os::Fd stop{os::check(eventfd(0, EFD_CLOEXEC), "create an event")};
  std::mutex mutex;
  std::condition_variable changed;
  std::size_t connections = 0;
  bool stopped = false;

  void attend(const Handler& handler, os::Fd client) {
    handler(std::move(client), stop.get());
    const std::scoped_lock lock(mutex);
    --connections;
    changed.notify_all();
  }

  /// False once it is stopped, and nobody is waiting: a client may say its piece and be gone.
  bool accept_one(const os::Fd& listener, const Handler& handler) {
    std::array<pollfd, 2> events = {{{listener.get(), POLLIN, 0}, {stop.get(), POLLIN, 0}}};
    poll(events.data(), events.size(), -1);
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return stopped || connections < most; });
    if (connections >= most) return false;
    try {
      os::Fd client(os::check(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
      std::thread(&Shared::attend, shared_from_this(), handler, std::move(client)).detach();
      ++connections;
      return true;
    } catch (const std::system_error&) {
      // Out of descriptors or threads, until a connection ends.
      if (!stopped) changed.wait_for(lock, std::chrono::milliseconds(10));
      return !stopped;
    }
  }
};

Acceptor::Acceptor(std::size_t most) : shared_(std::make_shared<Shared>()) { shared_->most = most; }

Acceptor::~Acceptor() {
  std::unique_lock lock(shared_->mutex);
  shared_->stopped = true;
  eventfd_write(shared_->stop.get(), 1);
  shared_->changed.notify_all();
  lock.unlock();
  for (std::thread& listener : listeners_) listener.join();
  lock.lock();
  shared_->changed.wait_for(lock, std::chrono::seconds(1),
                            [&] { return shared_->connections == 0; });
}

void Acceptor::serve(os::Fd listener, Handler handler) {
  os::check(fcntl(listener.get(), F_SETFL, O_NONBLOCK), "prepare a listener");
  listeners_.emplace_back(
      [shared = shared_, listener = std::move(listener), handler = std::move(handler)] {
        while (shared->accept_one(listener, handler)) {
        }
      });
}

}  // namespace verigate::sandbox
