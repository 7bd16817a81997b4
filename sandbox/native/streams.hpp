#pragma once

#include <poll.h>

#include <array>
#include <span>
#include <vector>

#include "sandbox/command.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {

/// Our ends of a command's standard streams, and of its services' output.
class Streams {
 public:
  Streams(const Command& command, const Observer& observer)
      : command_(command), observer_(observer) {}

  /// Returns the command's ends.
  std::array<os::Fd, 3> open();
  void use_terminal(os::Fd master);
  void add_service(std::size_t number, os::Fd output);

  /// What to wait for, and then what to do about it.
  [[nodiscard]] std::vector<pollfd> watch() const;
  /// False if the command's own streams were quiet.
  bool serve(std::span<const pollfd> events);

  /// Passes on what is left once every writer is dead.
  void drain();

 private:
  bool pass_on(os::Fd& from, const std::function<void(std::string_view)>& to);
  bool pass_on_service(std::size_t number);
  void relay_input();
  void follow_size() const;

  const Command& command_;
  const Observer& observer_;
  os::Fd input_;
  os::Fd reader_;  ///< Never read. It keeps a write to `input_` from raising SIGPIPE.
  os::Fd output_;
  os::Fd errors_;
  std::vector<os::Fd> services_ = std::vector<os::Fd>(command_.services.size());
  std::string unsent_;
  bool enlarged_ = false;
  std::vector<char> buffer_ = std::vector<char>(65536);
};

}  // namespace verigate::sandbox
