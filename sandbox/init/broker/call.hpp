#pragma once

#include <linux/seccomp.h>
#include <sys/types.h>

#include <map>
#include <optional>
#include <string>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::init {

/// One of a process's descriptors.
struct Descriptor {
  pid_t process = 0;
  int number = -1;
};

/// The inode of the socket that is there now. Zero, with errno set, if there is none.
ino_t socket_at(Descriptor descriptor);
/// Every socket that a process of the command holds.
std::map<ino_t, Descriptor> sockets_of_descendants();

/// A system call in which one of the command's threads waits for our answer. Its other threads run
/// on, so whatever is read of its memory or descriptors may be different a moment later.
class Call {
 public:
  /// Empty if the caller has withdrawn it.
  static std::optional<Call> receive(const os::Fd& listener);

  [[nodiscard]] int number() const { return question_.data.nr; }
  [[nodiscard]] pid_t thread() const { return static_cast<pid_t>(question_.pid); }
  /// A path in the caller's folder in /proc.
  [[nodiscard]] std::string in_proc(const std::string& name) const;
  [[nodiscard]] int integer(std::size_t argument) const;
  /// Copies what an argument points to. It is shorter than `size` if the rest cannot be read.
  [[nodiscard]] std::string memory(std::size_t argument, std::size_t size) const;

  /// If it is, the thread's number has not passed to another since the call was made.
  [[nodiscard]] bool is_waiting() const;

  /// Zero is success.
  void answer(int error) const;
  /// Succeeds with a descriptor for `file`. Returns its number or, having given no answer, -1.
  [[nodiscard]] int answer_with(const os::Fd& file, bool close_on_exec) const;
  /// Leaves the call to the kernel, which reads its arguments afresh. So this must be safe whatever
  /// they are.
  void let_through() const;
  /// Lets the thread handle a signal that is due, as if it waited in the kernel. False if none is.
  [[nodiscard]] bool yield_to_signal() const;

 private:
  explicit Call(int listener) : listener_(listener) {}

  int listener_;
  seccomp_notif question_{};
};

}  // namespace verigate::sandbox::init
