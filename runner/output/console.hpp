#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

#include "receipts/summary.hpp"
#include "runner/base/names.hpp"
#include "runner/output/colours.hpp"
#include "runner/output/platform.hpp"
#include "runner/output/writer.hpp"

namespace verigate::runner {

/// Colour on a terminal, unless NO_COLOR is set.
receipts::Style style_for(int fd, const Environment& env);

/// What a person sees. A terminal also gets one live status line below the text; a pipe gets plain
/// lines. Callers pass printable text.
class Console {
 public:
  Console(int fd, const Environment& env);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console();

  [[nodiscard]] receipts::Style style() const { return style_; }

  [[nodiscard]] Platform platform() const { return platform_; }

  /// While it is quiet it shows only the status line, and warnings on standard error.
  void set_quiet(bool is_quiet) { is_quiet_ = is_quiet; }

  /// Text that may end in the middle of a line.
  void stream(std::string_view text);
  /// Takes a check's raw output, so that a terminal shows the lines that are streamed in its
  /// colours.
  void learn_colours(std::string_view bytes);
  /// Ends that check's output.
  void forget_colours();
  /// Whole lines, starting on a fresh one.
  void print(std::string_view lines);
  void print_to(int fd, std::string_view lines);
  void warn(std::string_view text);
  /// Lines of the gate's own that the platform is meant to obey.
  void command(std::string_view lines);
  /// Waits until all is written, for a caller that then writes by itself.
  void flush();

  /// Call as often as convenient.
  void show_status(const std::string& status);
  /// A callback for long work. As show_status, but a pipe hears of it every ten seconds.
  [[nodiscard]] std::function<void(const std::string&)> progress();

 private:
  using Clock = std::chrono::steady_clock;

  void erase_status();

  Writer writer_;
  int fd_;
  Platform platform_;
  Defuser defuser_{platform_};
  bool live_;
  receipts::Style style_;
  std::string unfinished_;  ///< On a terminal, shown in the status line until it ends.
  Colours colours_;
  bool is_quiet_ = false;
  bool mid_line_ = false;
  bool status_shown_ = false;
  Clock::time_point last_status_;
};

}  // namespace verigate::runner
