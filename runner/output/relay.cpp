#include "runner/output/relay.hpp"

#include <system_error>

#include "runner/base/names.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::runner {

void Relay::add(std::string_view bytes) {
  constexpr std::size_t kKeystroke = 4;
  write(redactor_.feed(bytes));
  if (interactive_) write(bytes.size() <= kKeystroke ? redactor_.finish() : redactor_.release());
}

// A person is waiting for the prompt, even if it ends as a token would start.
void Relay::pause() { write(interactive_ ? redactor_.finish() : redactor_.release()); }

void Relay::finish() { write(redactor_.finish()); }

void Relay::write(std::string_view bytes) {
  try {
    if (!broken_) os::write_all(fd_, bytes);
  } catch (const std::system_error&) {
    broken_ = true;
  }
}

RawTerminal::RawTerminal(int fd) : fd_(fd) {
  os::check(tcgetattr(fd, &saved_), "read the terminal's settings");
  termios raw = saved_;
  cfmakeraw(&raw);
  os::check(tcsetattr(fd, TCSADRAIN, &raw), "set up the terminal");
}

RawTerminal::~RawTerminal() { tcsetattr(fd_, TCSADRAIN, &saved_); }

}  // namespace verigate::runner
