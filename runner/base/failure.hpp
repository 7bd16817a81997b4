#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include "runner/base/names.hpp"

namespace verigate::runner {

/// Part of the interface: scripts depend on these.
enum class ExitCode : std::uint8_t {
  kPassed = 0,
  kFailed = 1,
  kRefused = 2,
  kWorkspaceChanged = 3,
  kNoIsolation = 4,
  kGateFailed = 5,
  kSignalled = 128,  ///< Plus the signal's number.
};

/// Ends a command with a cause and a remedy. Names in them have been through `named`.
class Failure : public std::runtime_error {
 public:
  Failure(ExitCode code, const std::string& cause, std::string remedy)
      : std::runtime_error(cause), code_(code), remedy_(std::move(remedy)) {}

  [[nodiscard]] ExitCode code() const { return code_; }
  [[nodiscard]] const std::string& remedy() const { return remedy_; }

 private:
  ExitCode code_;
  std::string remedy_;
};

/// An untrusted name, fit for a message.
std::string named(const std::string& name);

/// The path as a person would type it here.
std::string for_display(const fs::path& path);

/// Any exception as a Failure. One that nobody expected is the gate's own.
Failure as_failure(const std::exception& error);

/// Two lines for standard error.
std::string message_of(const Failure& failure);

}  // namespace verigate::runner
