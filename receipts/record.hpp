#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "receipts/digest.hpp"

// The run record: the one account of a run, from which every report is derived. It holds no
// command text, output or environment values.
namespace verigate::receipts {

inline constexpr std::int64_t kRecordFormat = 1;

enum class Result : std::uint8_t { kPassed, kFailed, kInvalid };
enum class Status : std::uint8_t { kPassed, kFailed, kTimeout, kInvalid, kError, kSkipped };
enum class ChangeKind : std::uint8_t { kAdded, kModified, kDeleted, kMode };

/// Why a check, or a run, is not a pass.
enum class Reason : std::uint8_t {
  kCheckFailed,
  kTimedOut,
  kWorkspaceChanged,
  kCommandNotStarted,
  kIsolationUnavailable,
  kGateFailed,
  kInterrupted,
  kNotSelected,
  kRunStopped,
  kLimitExceeded,
  kProtectedPathCreated,
  kNoTestsCollected,
  kTestsFailed,
  kReportUnusable,
  kPrerequisiteFailed,
  kUpToDate,     ///< Of a set-up step that was not due.
  kSetupFailed,  ///< Of a run.
  kServiceFailed,
  kTooFewTests,
};

/// What a check that failed seems to have met in the sandbox.
enum class Denial : std::uint8_t { kFileRead, kFileWrite, kNetwork, kProcess, kOther };

/// What became of a service. The first three are no fault of its own.
enum class Fate : std::uint8_t {
  kNotStarted,
  kStopped,
  kKilled,  ///< It outlived SIGTERM.
  kPortTaken,
  kNeverReady,
  kEndedEarly,
};

/// The names that reports use, indexed by value.
std::span<const std::string_view> names_of(Result /*type*/);
std::span<const std::string_view> names_of(Status /*type*/);
std::span<const std::string_view> names_of(ChangeKind /*type*/);
std::span<const std::string_view> names_of(Reason /*type*/);
std::span<const std::string_view> names_of(Denial /*type*/);
std::span<const std::string_view> names_of(Fate /*type*/);

template <typename Enum>
std::string name_of(Enum value) {
  return std::string(names_of(value)[static_cast<std::size_t>(value)]);
}

struct Change {
  std::string path;
  ChangeKind kind = ChangeKind::kModified;
  std::optional<std::string> unreadable;  ///< Why the gate could not read it.

  bool operator==(const Change&) const = default;
};

/// From a check's own JUnit reports.
struct TestCounts {
  std::int64_t total = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;

  TestCounts& operator+=(const TestCounts& more) {
    total += more.total;
    failed += more.failed;
    skipped += more.skipped;
    return *this;
  }
  bool operator==(const TestCounts&) const = default;
};

struct NetworkRecord {
  std::string mode;
  std::vector<std::string> allowed;  ///< By the proxy, each as HOST:PORT.
  std::vector<std::string> denied;
  std::optional<std::vector<std::string>> connect;  ///< The servers that the matrix lists.

  bool operator==(const NetworkRecord&) const = default;
};

struct ServiceRecord {
  std::string name;
  Fate status = Fate::kNotStarted;
  std::optional<std::int64_t> exit_code;  ///< These two, if it ended early.
  std::optional<std::int64_t> signal;
  Digest command;
  Digest log;
  std::int64_t output_bytes = 0;
  bool output_truncated = false;

  [[nodiscard]] bool failed() const { return status > Fate::kKilled; }
  bool operator==(const ServiceRecord&) const = default;
};

struct ImageRecord {
  std::string name;
  std::string digest;  ///< The image's id, from which the container was started.
  std::string engine;

  bool operator==(const ImageRecord&) const = default;
};

/// The run that earned a pass.
struct Carried {
  Digest fingerprint;
  std::chrono::sys_seconds started_at{};

  bool operator==(const Carried&) const = default;
};

/// A try of a check that failed, and that another followed.
struct Attempt {
  Status status = Status::kFailed;
  Reason reason = Reason::kCheckFailed;
  std::optional<std::int64_t> exit_code;
  std::optional<std::int64_t> signal;
  std::chrono::milliseconds duration{};
  Digest log;
  std::optional<std::vector<ServiceRecord>> services;

  bool operator==(const Attempt&) const = default;
};

struct CheckRecord {
  std::string name;
  Status status = Status::kSkipped;
  std::optional<Reason> reason;
  std::optional<std::string> limit;  ///< The one that was exceeded, by its key in the matrix.
  std::optional<Denial> denial;
  std::optional<std::int64_t> exit_code;
  std::optional<std::int64_t> signal;
  std::optional<std::chrono::sys_seconds> started_at;
  std::chrono::milliseconds duration{};
  std::chrono::milliseconds timeout{};
  Digest command;
  std::vector<std::string> environment;          ///< Names only.
  std::map<std::string, std::string> paths;      ///< Where its access differs from the run's.
  std::map<std::string, std::string> approvals;  ///< Rule to who gave it.
  std::optional<NetworkRecord> network;
  bool read_only = false;
  /// Of a check that ran. In older records, the run's stand for them.
  std::optional<std::string> backend;
  std::optional<std::map<std::string, bool>> guarantees;
  std::optional<ImageRecord> image;
  std::optional<std::vector<ServiceRecord>> services;

  std::optional<Digest> fingerprint_before;
  std::optional<Digest> fingerprint_after;
  // A long list is cut short; its count is not.
  std::vector<Change> changes;
  std::int64_t change_count = 0;
  bool changed_outside = false;  ///< Known to be somebody else's doing.
  /// Files were written and put back while git switched, stashed or reset. If the check itself did
  /// that, they are `touched`; otherwise they are `changes`.
  std::optional<bool> git_moved;
  std::vector<std::string> touched;
  std::int64_t touched_count = 0;
  std::vector<std::string> caches;  ///< New folders that ignore themselves.

  std::optional<TestCounts> tests;
  std::optional<Digest> log;
  std::int64_t output_bytes = 0;
  bool output_truncated = false;
  /// If it did not run, because an earlier run passed it with the same key. All but its
  /// fingerprints and approvals then tell of that run.
  std::optional<Carried> carried;

  std::optional<std::int64_t> attempts;  ///< How often it was tried. Older records do not say.
  std::optional<std::vector<Attempt>> earlier_attempts;
  std::optional<bool> allowed_failure;  ///< It did not pass, and `allow-failure` excuses that.
  std::optional<std::int64_t> min_tests;

  bool operator==(const CheckRecord&) const = default;
};

/// Whether it passed, but not at the first try.
inline bool is_flaky(const CheckRecord& check) {
  return check.status == Status::kPassed && check.attempts.value_or(1) > 1;
}
inline bool is_excused(const CheckRecord& check) { return check.allowed_failure.value_or(false); }

struct MatrixRecord {
  Digest digest;
  std::optional<std::string> file;
  std::optional<std::string>
      revision;                    ///< The commit that it was taken from, if not the workspace.
  std::vector<std::string> flags;  ///< The names of those that changed it.

  bool operator==(const MatrixRecord&) const = default;
};

struct PolicyRecord {
  std::string profile;
  std::string network;
  std::string workspace;
  std::map<std::string, std::string> paths;    ///< Path to access.
  std::vector<std::string> ignore;             ///< The gate's own patterns and the matrix's.
  std::map<std::string, Digest> ignore_files;  ///< Those outside the tree, such as info/exclude.

  std::vector<std::string> locally_ignored;  ///< Some of the paths that those alone hid.

  bool operator==(const PolicyRecord&) const = default;
};

struct SandboxRecord {
  std::string backend;
  std::map<std::string, bool> guarantees;
  std::optional<std::int64_t> landlock_abi;

  bool operator==(const SandboxRecord&) const = default;
};

struct RunRecord {
  Result result = Result::kFailed;
  std::optional<Reason> reason;
  Digest fingerprint;                 ///< All zeros if the run was stopped before it was known.
  std::optional<std::string> commit;  ///< Only if nothing was uncommitted.
  /// The id, in the repository's own format, of the tree that these files make when committed.
  std::optional<std::string> tree;
  std::optional<std::string> unbound;  ///< Why there is no `tree`, in a repository.
  bool dirty = false;
  std::int64_t files = 0;
  /// The outermost ignored paths that checks could see at the start. Older records do not say.
  std::optional<std::vector<std::string>> ignored;
  std::optional<std::int64_t> ignored_count;
  std::string gate_version;
  std::chrono::sys_seconds started_at{};
  std::chrono::milliseconds duration{};
  MatrixRecord matrix;
  PolicyRecord policy;
  SandboxRecord sandbox;
  std::optional<std::string> shard;
  /// A keyed digest of all that must be equal for this run to stand in for another.
  std::optional<Digest> conditions;
  std::optional<Digest> junit;
  std::optional<Digest> patch;
  std::vector<CheckRecord> checks;    ///< All of the matrix's, in order.
  std::optional<bool> clean;          ///< It ran in a private checkout. Older records do not say.
  std::optional<std::string> source;  ///< Of that: "worktree", "index", "commit" or "merge".
  std::optional<std::vector<CheckRecord>> setup;  ///< If the matrix has steps.

  bool operator==(const RunRecord&) const = default;
};

/// The guarantees without which checks do not count as confined under the profile.
std::vector<std::string> guarantees_for(std::string_view profile);
bool enforced(const SandboxRecord& sandbox, const std::vector<std::string>& guarantees);

/// What logs and reports call a set-up step.
std::string step_label(const std::string& name);

inline std::span<const ServiceRecord> services_of(const CheckRecord& check) {
  return check.services ? std::span(*check.services) : std::span<const ServiceRecord>();
}
inline std::span<const Attempt> earlier_attempts_of(const CheckRecord& check) {
  return check.earlier_attempts ? std::span(*check.earlier_attempts) : std::span<const Attempt>();
}

/// What the log of an earlier try is called. They count from 1.
std::string attempt_label(const std::string& check, std::size_t number);

/// What a service's log is called.
std::string service_label(const std::string& check, const std::string& service);

/// The label and the digest of each log that the record binds, in the order of the run.
std::vector<std::pair<std::string, Digest>> logs_of(const RunRecord& record);
/// Those of one check: its own and its services', and then the same for each earlier try.
std::vector<std::pair<std::string, Digest>> logs_of(const CheckRecord& check);

/// The set-up steps, each under its label, and then the checks.
std::vector<CheckRecord> steps_and_checks(const RunRecord& record);

/// Each log, by label: printable text, already bounded and redacted.
using Logs = std::map<std::string, std::string>;

/// Sets the run's result and reason from its checks. A pass needs every selected check, and every
/// step that was due, to have passed on the run's fingerprint, or to be excused. Only a shard may
/// have no check.
void conclude(RunRecord& record);

/// Whether a check itself switched, stashed or reset, and back. The run then stands for no commit,
/// even one with its fingerprint.
bool a_check_moved_git(const RunRecord& record);

}  // namespace verigate::receipts
