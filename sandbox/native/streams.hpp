#pragma once

#include <poll.h>

#include <array>
#include <span>
#include <vector>

#include "sandbox/command.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {

/// Our ends of a command's standard streams.
class Streams {
 public:
  static constexpr std::size_t kEvents = 3;

  Streams(const Command& command, const Observer& observer)
      : command_(command), observer_(observer) {}

  /// Returns the command's ends.
  std::array<os::Fd, 3> open();
  void use_terminal(os::Fd master);

  /// What to wait for, and then what to do about it.
  void watch(std::span<pollfd, kEvents> events) const;
  void serve(std::span<const pollfd, kEvents> events);

  /// Passes on what is left once every writer is dead.
  void drain();

 private:
  bool pass_on(os::Fd& from, const std::function<void(std::string_view)>& to);
  void relay_input();
  void follow_size() const;

  const Command& command_;
  const Observer& observer_;
  os::Fd input_;
  os::Fd reader_;  ///< Never read. It keeps a write to `input_` from raising SIGPIPE.
  os::Fd output_;
  os::Fd errors_;
  std::string unsent_;
  bool enlarged_ = false;
  std::vector<char> buffer_ = std::vector<char>(65536);
};

}  // namespace verigate::sandbox
