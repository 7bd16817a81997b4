#pragma once

#include <chrono>
#include <optional>

#include "sandbox/command.hpp"
#include "sandbox/init/protocol.hpp"

namespace verigate::sandbox {

inline constexpr const char* kLostDetail =
    "the sandbox's supervising process was killed, or a process would not die";

/// Makes an outcome of a helper's reports. It does no I/O and reads no clock.
class Testimony {
 public:
  explicit Testimony(const Command& command) : timeout_(command.timeout) {
    so_far_.services.resize(command.services.size());
  }

  void add(const init::Report& report);
  /// The supervisor has given the order to terminate, for that reason.
  void stop_as(Outcome::Kind kind);

  [[nodiscard]] bool is_swept() const { return swept_; }
  /// With no `elapsed`.
  [[nodiscard]] Outcome outcome() const;

 private:
  void note_end(const init::Report& report);
  void note_service(const init::Report& report);

  std::chrono::nanoseconds timeout_;
  std::chrono::nanoseconds started_{};  ///< On the steady clock.
  Outcome so_far_;
  std::optional<Outcome::Kind> stopped_as_;
  std::optional<int> wait_status_;
  std::optional<init::Report> failure_;
  /// The last that was refused while the newest service was starting.
  std::string taken_port_;
  bool swept_ = false;
};

}  // namespace verigate::sandbox
