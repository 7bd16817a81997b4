#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/environment.hpp"
#include "sandbox/limits.hpp"

namespace verigate::sandbox {

enum class Output : std::uint8_t {
  kMerged,  ///< Standard error joins standard output, in the order written.
  kSeparate,
  kTerminal,  ///< All three streams are a new terminal, kept at the size of the one at `input`.
};

struct Command {
  /// The first word is looked up on the PATH of `env`. With no words, the sandbox is only set up.
  std::vector<std::string> argv;
  Environment env;
  std::filesystem::path cwd = "/";  ///< Absolute and free of symlinks.
  std::chrono::milliseconds timeout = std::chrono::minutes(1);
  /// From SIGTERM to SIGKILL.
  std::chrono::milliseconds grace = std::chrono::seconds(2);
  Output output = Output::kMerged;
  /// What can be read here is relayed to the command, which never gets the descriptor itself.
  std::optional<int> input;
  /// Files and folders of which to tell if they are written, even where writes are discarded.
  std::vector<std::filesystem::path> watched;
};

/// Called on the thread that runs the command. While one blocks, no timeout is enforced.
struct Observer {
  std::function<void(std::string_view)> on_output = [](std::string_view) {};
  /// Standard error, if it is separate.
  std::function<void(std::string_view)> on_errors = [](std::string_view) {};
  /// After about 100 ms without output.
  std::function<void()> on_idle = [] {};
  std::function<bool()> cancelled = [] { return false; };
};

/// Something that the sandbox was seen to refuse. The kernel refuses much else without telling.
struct Violation {
  enum class Kind : std::uint8_t {
    kIpSocket,
    kHostNotAllowed,
    kHostDenied,
    kAddressBlocked,
    kDatagram,  ///< A UDP socket was bound, to which the command can send nothing.
  };
  Kind kind = Kind::kIpSocket;
  std::string subject;  ///< HOST:PORT, for those of the proxy.

  bool operator==(const Violation&) const = default;
};

/// How a command ended. Unless it is kLost, every process it started is dead.
struct Outcome {
  enum class Kind : std::uint8_t {
    kExited,
    kSignalled,
    kTimedOut,   ///< Whatever status it then exited with.
    kOverLimit,  ///< Likewise.
    kCancelled,
    kNotStarted,   ///< The program or its working directory could not be used.
    kSetupFailed,  ///< The sandbox could not be built, and the command never ran.
    kLost,         ///< The supervising processes died or hung; nothing is known.
  };

  Kind kind = Kind::kLost;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::optional<Limit> limit;
  std::string detail;  ///< The step that failed, and why.
  std::chrono::milliseconds elapsed{};
  std::vector<Violation> violations;       ///< Up to 256, as are the next.
  std::vector<std::string> allowed_hosts;  ///< By the proxy.
  bool watched_written = false;

  [[nodiscard]] bool succeeded() const { return kind == Kind::kExited && exit_code == 0; }
};

}  // namespace verigate::sandbox
