#pragma once

#include <memory>
#include <string_view>

namespace verigate::runner {

/// Writes to descriptors in order, on a thread of its own, so that a reader who has stalled cannot
/// hold up a timeout. A descriptor that fails is not an error: the evidence is in the files.
class Writer {
 public:
  Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  /// Waits until all is written, but only briefly once the gate has been told to stop. A reader
  /// that takes nothing for ten seconds is given up on, unless a person is at a terminal.
  void flush();

  void write(int fd, std::string_view text);
  [[nodiscard]] bool is_idle() const;

 private:
  struct Queue;
  std::shared_ptr<Queue> queue_;
};

}  // namespace verigate::runner
