#pragma once

#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {

/// Gives each connection to its listeners a thread, for as long as it lives.
class Acceptor {
 public:
  /// `stop` turns readable when the Acceptor ends. A handler that is slow to notice outlives it.
  using Handler = std::function<void(os::Fd client, int stop)>;

  /// Connections beyond `most` wait their turn.
  explicit Acceptor(std::size_t most);
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;
  ~Acceptor();

  void serve(os::Fd listener, Handler handler);

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
  std::vector<std::thread> listeners_;
};

}  // namespace verigate::sandbox
