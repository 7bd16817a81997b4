#include "runner/output/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "receipts/text.hpp"

namespace verigate::runner {
namespace {

using receipts::Tone;

constexpr std::string_view kEraseLine = "\r\033[K";

bool is_terminal(int fd, const Environment& env) {
  return isatty(fd) == 1 && sandbox::value_of(env, "TERM") != "dumb";
}

std::size_t columns_of(int fd) {
  constexpr std::size_t kUsual = 80;
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsual;
}

}  // namespace

receipts::Style style_for(int fd, const Environment& env) {
  return {.colour = is_terminal(fd, env) && sandbox::value_of(env, "NO_COLOR").empty()};
}

Console::Console(int fd, const Environment& env)
    : fd_(fd),
      platform_(platform_of(env)),
      live_(is_terminal(fd, env) && platform_ == Platform::kPlain),
      style_(style_for(fd, env)) {}

Console::~Console() { print(""); }

void Console::stream(std::string_view text) {
  if (text.empty() || is_quiet_) return;
  mid_line_ = !text.ends_with('\n');
  if (platform_ == Platform::kGithub) return writer_.write(fd_, defuser_.feed(text));
  if (!live_) return writer_.write(fd_, text);
  const std::size_t complete = text.rfind('\n') + 1;
  if (complete > 0) {
    erase_status();
    const std::string lines = std::exchange(unfinished_, {}).append(text.substr(0, complete));
    writer_.write(fd_, style_.colour ? colours_.paint(lines) : lines);
  }
  unfinished_ += text.substr(complete);
}

void Console::learn_colours(std::string_view bytes) {
  if (live_ && style_.colour && !is_quiet_) colours_.learn(bytes);
}

void Console::forget_colours() {
  print("");
  colours_ = {};
}

void Console::print(std::string_view lines) { print_to(fd_, is_quiet_ ? "" : lines); }

void Console::print_to(int fd, std::string_view lines) {
  if (mid_line_) stream("\n");
  erase_status();
  writer_.write(fd, defuser_.feed(lines));
}

void Console::command(std::string_view lines) {
  if (lines.empty() || is_quiet_) return;
  print("");
  writer_.write(fd_, lines);
}

void Console::warn(std::string_view text) {
  const receipts::Style style = {style_.colour && !is_quiet_};
  print_to(is_quiet_ ? STDERR_FILENO : fd_,
           style.paint(Tone::kWarning, "warning: ") + std::string(text) + "\n");
}

void Console::flush() {
  print("");
  writer_.flush();
}

void Console::show_status(const std::string& status) {
  constexpr std::chrono::milliseconds kInterval{80};
  if (!live_ || Clock::now() - last_status_ < kInterval || !writer_.is_idle()) return;
  last_status_ = Clock::now();
  // A line that wraps cannot be erased. No character takes more columns than it has bytes.
  const std::size_t width = columns_of(fd_) - 1;
  const std::string label = (status + "  ").substr(0, width);
  constexpr std::size_t kLongestCharacter = 3;
  const std::size_t room = width - label.size();
  const std::size_t from =
      unfinished_.size() <= room ? 0 : unfinished_.size() - room + kLongestCharacter;
  std::string latest = unfinished_.substr(receipts::character_start(unfinished_, from));
  std::ranges::replace(latest, '\t', ' ');
  writer_.write(fd_, std::string(kEraseLine) + style_.paint(Tone::kFaint, label) + latest);
  status_shown_ = true;
}

std::function<void(const std::string&)> Console::progress() {
  return [this](const std::string& status) {
    constexpr std::chrono::seconds kInterval{10};
    if (live_) return show_status(status);
    if (last_status_ != Clock::time_point() && Clock::now() - last_status_ < kInterval) return;
    last_status_ = Clock::now();
    print(status + "\n");
  };
}

void Console::erase_status() {
  if (std::exchange(status_shown_, false)) writer_.write(fd_, kEraseLine);
}

}  // namespace verigate::runner
