#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/image.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {

/// One run of an engine's command line. Destroying it kills that program.
class EngineCall {
 public:
  /// For anything but a download. An engine on a loaded machine can take many seconds.
  static constexpr std::chrono::seconds kPatience{120};

  /// Throws EngineError.
  EngineCall(const Engine& engine, std::vector<std::string> words, const std::string& cwd = "");
  EngineCall(const EngineCall&) = delete;
  EngineCall& operator=(const EngineCall&) = delete;
  ~EngineCall();

  [[nodiscard]] bool has_ended();
  /// Waits. False if the program failed, or is still running.
  bool succeeds(
      std::chrono::milliseconds patience = kPatience,
      const std::function<bool()>& cancelled = [] { return false; });

  [[nodiscard]] std::string output() const;
  /// Why it has not succeeded, in one line with its own words.
  [[nodiscard]] std::string complaint() const;

 private:
  std::string title_;
  os::Fd output_;
  os::Fd errors_;
  pid_t process_ = 0;
  std::optional<int> status_;
};

}  // namespace verigate::sandbox
