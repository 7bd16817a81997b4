#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What the supervisor and the helper program say to each other. Both come from one build.
namespace verigate::sandbox::init {

// The helper's descriptors after the standard three.
inline constexpr int kControlFd = 3;
inline constexpr int kImageFd = 4;

/// Comes with a file that holds a LaunchPlan and, if that is whole, the command's three streams.
inline constexpr char kPlan = 'P';

/// Asks for SIGTERM to every process. Closing the control socket asks for SIGKILL, so the
/// supervisor's death does too.
inline constexpr char kTerminate = 'T';

/// For a launcher that stays, once its command is over. It comes with the next control socket.
inline constexpr char kAgain = 'A';

struct MountStep {
  enum class Kind : std::uint8_t {
    kBind,       ///< The host's `source`.
    kRebind,     ///< What the sandbox already shows at `target`, to change its writability.
    kDevice,     ///< The host's device at `target`.
    kThrowaway,  ///< An overlay on the host's `source` whose changes are discarded.
    kOverlay,    ///< An overlay on the host's `target` whose changes go to `source`.
    kScratch,    ///< A new empty folder.
    kMask,       ///< An empty, read-only file or folder.
    kDenial,     ///< A mask that nobody may read.
    kFile,       ///< A file whose content is `source`.
    kPin,        ///< Keeps the folder from being renamed. A later step must cover it.
    kProc,  ///< If `optional`, left whole where that is safe, so that a nested sandbox can mount
            ///< one.
    kTerminals,
    kSymlink,  ///< A symlink to `source`, unless `target` exists.
  };

  Kind kind = Kind::kBind;
  std::string target;
  std::string source;
  std::string work;  ///< An overlay's scratch space on the host. kThrowaway may have none.
  bool writable = false;
  bool optional = false;  ///< Passed over if what it would show or cover is not there.
  /// For kThrowaway: paths below `source`, parents first, that the overlay could not copy itself.
  std::vector<std::string> copies;

  bool operator==(const MountStep&) const = default;
};

/// Zero is no limit.
struct LimitPlan {
  std::uint64_t memory_bytes = 0;
  std::uint64_t processes = 0;
  std::uint64_t open_files = 0;
  std::uint64_t cpu_milliseconds = 0;
  bool try_cgroups = false;
  std::uint64_t layer_bytes = 0;  ///< For throwaway changes on a disk, which no cgroup counts.
  bool with_services = false;     ///< Set only with `try_cgroups`.

  bool operator==(const LimitPlan&) const = default;
};

enum class Method : std::uint8_t { kNone, kNamespaces, kLandlock, kContainer };

/// In a container: the folder with the helper and with the socket at which the supervisor waits.
inline constexpr const char* kStageInContainer = "/dev/verigate";
inline constexpr const char* kControlSocket = "control";

/// How a program that must not be root gets an ordinary id.
enum class StandIn : std::uint8_t {
  kNone,      ///< It has one already.
  kMapped,    ///< In a user namespace, root looks like that user.
  kSwitched,  ///< It is that user, with the capabilities to use root's files.
};
inline constexpr unsigned kStandInId = 65534;

/// The capabilities to use anybody's files: CAP_CHOWN, CAP_DAC_OVERRIDE and CAP_FOWNER.
inline constexpr std::uint64_t kAsOwner = 0b1011;

// The versions of Landlock from which it governs these.
inline constexpr unsigned kAbiWithRename = 2;
inline constexpr unsigned kAbiWithTruncate = 3;
inline constexpr unsigned kAbiWithTcp = 4;
inline constexpr unsigned kAbiWithScopes = 6;
inline constexpr unsigned kAbiWithUnixSockets = 9;

/// What no earlier command can influence, and so can be built while one still runs. One with pins
/// is the exception, and never is.
struct Foundation {
  Method method = Method::kNone;  ///< With none, only the limits and the command apply.
  LimitPlan limits;
  bool host_network = false;
  std::string uid_map;
  std::string gid_map;
  std::uint64_t capabilities = 0;  ///< The bits of those to keep.
  std::vector<MountStep> mounts;

  [[nodiscard]] bool namespaced() const { return method == Method::kNamespaces; }
  /// Whether it has its own mounts and processes.
  [[nodiscard]] bool apart() const { return namespaced() || method == Method::kContainer; }
  [[nodiscard]] bool has_own_network() const { return apart() && !host_network; }
  /// They count against a cgroup's limit.
  [[nodiscard]] std::uint64_t threads_of_init() const {
    return 1U + (method == Method::kLandlock ? 1U : 0U) + (limits.with_services ? 1U : 0U);
  }
  bool operator==(const Foundation&) const = default;
};

/// An address at which the command finds a server outside.
struct Door {
  std::string ip;
  std::uint16_t port = 0;
  std::uint16_t server = 0;  ///< Its place in the policy.
  bool optional = false;     ///< Passed over if there is no IPv6.

  bool operator==(const Door&) const = default;
};

/// A file of the host's that a container's engine was told to show.
struct Landmark {
  std::string path;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  bool writable = false;

  bool operator==(const Landmark&) const = default;
};

/// The rest of the sandbox.
struct Walls {
  std::vector<MountStep> mounts;
  std::uint16_t proxy_port = 0;    ///< Zero for no proxy.
  std::uint64_t landlock_abi = 0;  ///< Zero for no Landlock.
  std::vector<std::string> landlock_writable;
  std::vector<std::string> landlock_readable;  ///< For kLandlock alone, as are the next two.
  std::vector<std::string> seemingly_absent;
  bool brokered = false;  ///< Init makes the command's sockets, and so gives it a loopback.
  std::string seccomp_program;
  std::vector<Door> doors;
  std::vector<std::string> sockets;  ///< Of the host's, to which the command may connect.
  std::string hosts;  ///< For kLandlock, if not empty: what the command reads as /etc/hosts.
  StandIn stand_in = StandIn::kNone;
  /// For kSwitched: where what the stand-in creates is given to its folder's owner.
  std::vector<std::string> handed_back;
  std::vector<Landmark> landmarks;           ///< For kContainer alone, as is the next.
  std::vector<std::string> scratch_folders;  ///< In memory.
  /// For kLandlock: folders that seem to hold nothing but the paths which Landlock grants.
  std::vector<std::string> veiled;

  bool operator==(const Walls&) const = default;
};

struct Program {
  std::vector<std::string> argv;
  std::vector<std::string> env;
  std::string cwd;
  bool non_root = false;
};

struct ServicePlan {
  Program program;
  std::uint16_t ready_port = 0;
  std::vector<std::string> ready_argv;
  std::int64_t ready_milliseconds = 0;
};

struct Task {
  Program command;
  std::vector<ServicePlan> services;
  std::int64_t grace_milliseconds = 0;  ///< For the services.
  bool terminal = false;
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  bool keep_input = false;
  std::vector<std::string> watched;
};

/// How many of a plan's parts are decided.
enum class Extent : std::uint8_t { kFoundation, kWalls, kWhole };

/// Everything the helper does. It goes as far as the plan does, then waits for one that goes on.
struct LaunchPlan {
  Extent extent = Extent::kWhole;
  Foundation foundation;
  Walls walls;
  Task task;

  /// Whether a launcher that gets this plan first outlives its command, to lay the same foundation
  /// again. It must hold nothing of the command's: no stream, and no cgroup.
  [[nodiscard]] bool lets_launcher_stay() const {
    return extent == Extent::kFoundation && foundation.namespaced() &&
           !foundation.limits.try_cgroups;
  }
};

struct Report {
  enum class Kind : std::uint8_t {
    kSetupFailed,
    kReady,  ///< The walls stand, and init waits for a task.
    kNotStarted,
    kTerminal,        ///< The command's terminal comes with it, as a descriptor.
    kListener,        ///< So does the socket that the proxy is to serve.
    kDoor,            ///< And one whose callers want the server with the number in `value`.
    kServiceStarted,  ///< And the pipe with a service's output.
    kServiceEnded,    ///< Early, with the wait status in `value`.
    kServiceNeverReady,
    kServicePortTaken,  ///< The port is in `detail`.
    kServiceKilled,
    kStarted,    ///< The services are ready.
    kPortTaken,  ///< By the host, from whichever process wanted it. It is in `detail`.
    kSocketRefused,
    kDatagramsExpected,
    kWatchedWritten,
    kOverLimit,  ///< `value` is a Limit. Everything is being killed.
    kEnded,      ///< The command ended, with the wait status in `value`.
    kSwept,      ///< The last report: no process is left.
  };

  Kind kind = Kind::kSetupFailed;
  std::uint64_t value = 0;
  std::string detail;
  std::size_t service = 0;
  /// On the steady clock. The supervisor may have been suspended, and read the report much later.
  std::int64_t time = std::chrono::steady_clock::now().time_since_epoch().count();
};

inline constexpr std::size_t kMaxReportBytes = 16384;

std::string encode(LaunchPlan plan);
std::string encode(Report report);
LaunchPlan decode_plan(std::string_view bytes);
Report decode_report(std::string_view bytes);

}  // namespace verigate::sandbox::init
