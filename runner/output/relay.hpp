#pragma once

#include <termios.h>

#include <string_view>

#include "runner/redaction/redactor.hpp"

namespace verigate::runner {

/// Passes a command's bytes on unchanged, but for its secrets.
class Relay {
 public:
  Relay(const SecretFinder& secrets, int fd, bool interactive)
      : redactor_(secrets), fd_(fd), interactive_(interactive) {}

  void add(std::string_view bytes);
  void pause();
  void finish();
  /// Whether the reader has gone.
  [[nodiscard]] bool broken() const { return broken_; }

 private:
  void write(std::string_view bytes);

  Redactor redactor_;
  int fd_;
  bool interactive_;
  bool broken_ = false;
};

/// For as long as it lives, the terminal passes every key on, Ctrl-C included.
class RawTerminal {
 public:
  explicit RawTerminal(int fd);
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal();

 private:
  int fd_;
  termios saved_{};
};

}  // namespace verigate::runner
