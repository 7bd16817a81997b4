#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What the supervisor and the helper program say to each other. Both come from one build.
namespace verigate::sandbox::init {

// The helper's descriptors after the standard three.
inline constexpr int kControlFd = 3;
inline constexpr int kPlanFd = 4;
inline constexpr int kImageFd = 5;

/// Asks for SIGTERM to every process. Closing the control socket asks for SIGKILL, so the
/// supervisor's death does too.
inline constexpr char kTerminate = 'T';

struct MountStep {
  enum class Kind : std::uint8_t {
    kBind,       ///< The host's `source`.
    kRebind,     ///< What the sandbox already shows at `target`, to change its writability.
    kDevice,     ///< The host's device at `target`.
    kThrowaway,  ///< An overlay on the host's `target` whose changes are discarded.
    kOverlay,    ///< An overlay on the host's `target` whose changes go to `source`.
    kScratch,    ///< A new empty folder.
    kMask,       ///< An empty, read-only file or folder.
    kPin,        ///< Keeps the folder from being renamed. A later step must cover it.
    kProc,
    kTerminals,
    kSymlink,  ///< A symlink to `source`, unless `target` exists.
  };

  Kind kind = Kind::kBind;
  std::string target;
  std::string source;
  std::string work;  ///< kOverlay's scratch space.
  bool writable = false;
  bool optional = false;  ///< Passed over if what it would show or cover is not there.

  bool operator==(const MountStep&) const = default;
};

/// Everything the helper does, decided beforehand.
struct LaunchPlan {
  std::vector<std::string> argv;
  std::vector<std::string> env;
  std::string cwd;

  bool confine = false;  ///< Without it, nothing below applies.
  bool host_network = false;
  std::string uid_map;
  std::string gid_map;
  bool override_permissions = false;
  std::vector<MountStep> mounts;
  std::uint64_t landlock_abi = 0;  ///< Zero for no Landlock.
  std::vector<std::string> landlock_writable;
  std::string seccomp_program;

  bool operator==(const LaunchPlan&) const = default;
};

struct Report {
  enum class Kind : std::uint8_t {
    kSetupFailed,
    kNotStarted,
    kEnded,  ///< The command ended, with `wait_status`.
    kSwept,  ///< The last report: no process is left.
  };

  Kind kind = Kind::kSetupFailed;
  std::uint64_t wait_status = 0;
  std::string detail;
};

inline constexpr std::size_t kMaxReportBytes = 16384;

std::string encode(LaunchPlan plan);
std::string encode(Report report);
LaunchPlan decode_plan(std::string_view bytes);
Report decode_report(std::string_view bytes);

}  // namespace verigate::sandbox::init
