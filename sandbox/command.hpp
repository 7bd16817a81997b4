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

/// A long-running program that starts before a command, in that command's sandbox, and ends with
/// it.
struct Service {
  std::vector<std::string> argv;
  Environment env;  ///< Beyond the command's.
  std::filesystem::path cwd = "/";
  /// It is ready once it listens on this TCP port, if there is one, and these words succeed.
  std::uint16_t ready_port = 0;
  std::vector<std::string> ready_argv;
  std::chrono::milliseconds ready_timeout = std::chrono::minutes(1);
  bool non_root = false;  ///< As in Command.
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
  /// Each starts when the one before it is ready. The timeout counts from when all are.
  std::vector<Service> services;
  /// Where it would run as root, it gets an ordinary user id. The policy must have `non_root`.
  bool non_root = false;
};

/// Called on the thread that runs the command. While one blocks, no timeout is enforced.
struct Observer {
  std::function<void(std::string_view)> on_output = [](std::string_view) {};
  /// Standard error, if it is separate.
  std::function<void(std::string_view)> on_errors = [](std::string_view) {};
  /// After about 100 ms without output.
  std::function<void()> on_idle = [] {};
  std::function<bool()> cancelled = [] { return false; };
  /// Both streams of the service with that number.
  std::function<void(std::size_t, std::string_view)> on_service_output = [](std::size_t,
                                                                            std::string_view) {};
  /// The services are ready, and the command is about to start.
  std::function<void()> on_start = [] {};
};

/// Something that the sandbox was seen to refuse. The kernel refuses much else without telling.
struct Violation {
  enum class Kind : std::uint8_t {
    kIpSocket,
    kHostNotAllowed,
    kHostDenied,
    kAddressBlocked,
    kDatagram,    ///< A UDP socket was bound, to which the command can send nothing.
    kPortTaken,   ///< A server could not have the port in `subject`, because the host uses it.
    kServerDown,  ///< One that the policy lists took no connection.
  };
  Kind kind = Kind::kIpSocket;
  std::string subject;  ///< HOST:PORT, for those of the proxy.

  bool operator==(const Violation&) const = default;
};

struct ServiceOutcome {
  enum class Fate : std::uint8_t {
    kNotStarted,
    kStopped,
    kKilled,  ///< It outlived SIGTERM. The fates after this one are failures.
    kPortTaken,
    kNeverReady,
    kEndedEarly,
  };

  Fate fate = Fate::kNotStarted;
  std::optional<int> exit_code;  ///< These two, if it ended early.
  std::optional<int> signal;
  std::string
      detail;  ///< The port that is taken, if that is known, or the last words of `ready_argv`.

  [[nodiscard]] bool failed() const { return fate > Fate::kKilled; }
};

/// How a command ended. Unless it is kLost, every process it started is dead.
struct Outcome {
  enum class Kind : std::uint8_t {
    kExited,
    kSignalled,
    kTimedOut,   ///< Whatever status it then exited with.
    kOverLimit,  ///< Likewise.
    kCancelled,
    kNotStarted,     ///< The program or its working directory could not be used.
    kSetupFailed,    ///< The sandbox could not be built, and the command never ran.
    kLost,           ///< The supervising processes died or hung; nothing is known.
    kServiceFailed,  ///< The command was stopped for it, or never ran.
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
  std::vector<ServiceOutcome>
      services;  ///< One for each of the command's, if the sandbox was built.

  [[nodiscard]] bool succeeded() const { return kind == Kind::kExited && exit_code == 0; }
};

}  // namespace verigate::sandbox
