#include "receipts/record.hpp"

#include <algorithm>
#include <array>

namespace verigate::receipts {
namespace {

template <typename... Names>
constexpr std::array<std::string_view, sizeof...(Names)> list(Names... names) {
  return {names...};
}

constexpr auto kResults = list("passed", "failed", "invalid");
constexpr auto kStatuses = list("passed", "failed", "timeout", "invalid", "error", "skipped");
constexpr auto kChangeKinds = list("added", "modified", "deleted", "mode");
constexpr auto kReasons = list(
    "CheckFailed", "TimedOut", "WorkspaceChangedDuringVerification", "CommandNotStarted",
    "IsolationUnavailable", "GateFailed", "Interrupted", "NotSelected", "RunStopped",
    "LimitExceeded", "ProtectedPathCreated", "NoTestsCollected", "TestsFailed", "ReportUnusable",
    "PrerequisiteFailed", "UpToDate", "SetupFailed", "ServiceFailed", "TooFewTests");
constexpr auto kFates =
    list("not-started", "stopped", "killed", "port-taken", "never-ready", "ended-early");
constexpr auto kDenials = list("file-read", "file-write", "network", "process", "other");

/// The reasons that can end a run, the one that outranks the others first.
constexpr std::array kRanking = {Reason::kInterrupted, Reason::kWorkspaceChanged,
                                 Reason::kGateFailed, Reason::kIsolationUnavailable};

}  // namespace

std::span<const std::string_view> names_of(Result /*type*/) { return kResults; }
std::span<const std::string_view> names_of(Status /*type*/) { return kStatuses; }
std::span<const std::string_view> names_of(ChangeKind /*type*/) { return kChangeKinds; }
std::span<const std::string_view> names_of(Reason /*type*/) { return kReasons; }
std::span<const std::string_view> names_of(Denial /*type*/) { return kDenials; }
std::span<const std::string_view> names_of(Fate /*type*/) { return kFates; }

std::vector<std::string> guarantees_for(std::string_view profile) {
  if (profile == "development") return {"path_rules"};
  return {"path_rules", profile == "ci" ? "no_network" : "no_unfiltered_network"};
}

bool enforced(const SandboxRecord& sandbox, const std::vector<std::string>& guarantees) {
  return std::ranges::all_of(guarantees, [&](const std::string& name) {
    return sandbox.guarantees.contains(name) && sandbox.guarantees.at(name);
  });
}

std::string step_label(const std::string& name) { return "setup." + name; }

std::string service_label(const std::string& check, const std::string& service) {
  return check + "." + service;
}

std::string attempt_label(const std::string& check, std::size_t number) {
  return check + ".try-" + std::to_string(number);
}

std::vector<std::pair<std::string, Digest>> logs_of(const CheckRecord& check) {
  std::vector<std::pair<std::string, Digest>> logs;
  const auto add = [&](const std::string& label, const std::optional<Digest>& log,
                       const std::optional<std::vector<ServiceRecord>>& services) {
    if (log) logs.emplace_back(label, *log);
    if (!services) return;
    for (const ServiceRecord& service : *services)
      logs.emplace_back(service_label(label, service.name), service.log);
  };
  add(check.name, check.log, check.services);
  std::size_t number = 0;
  for (const Attempt& attempt : earlier_attempts_of(check))
    add(attempt_label(check.name, ++number), attempt.log, attempt.services);
  return logs;
}

std::vector<std::pair<std::string, Digest>> logs_of(const RunRecord& record) {
  std::vector<std::pair<std::string, Digest>> logs;
  for (const CheckRecord& check : steps_and_checks(record))
    std::ranges::move(logs_of(check), std::back_inserter(logs));
  return logs;
}

std::vector<CheckRecord> steps_and_checks(const RunRecord& record) {
  std::vector<CheckRecord> all = record.setup.value_or(std::vector<CheckRecord>());
  for (CheckRecord& step : all) step.name = step_label(step.name);
  all.insert(all.end(), record.checks.begin(), record.checks.end());
  return all;
}

bool a_check_moved_git(const RunRecord& record) {
  return std::ranges::any_of(steps_and_checks(record), [](const CheckRecord& check) {
    return check.git_moved.value_or(false) && check.change_count == 0;
  });
}

void conclude(RunRecord& record) {
  const std::vector<CheckRecord> all = steps_and_checks(record);
  const auto has = [&](Reason reason) {
    return record.reason == reason ||
           std::ranges::count(all, std::optional(reason), &CheckRecord::reason) > 0;
  };
  const auto changed_nothing = [&](const CheckRecord& check) {
    return check.fingerprint_before == record.fingerprint &&
           check.fingerprint_after == record.fingerprint;
  };
  const auto passed = [&](const CheckRecord& check) {
    return check.status == Status::kPassed && changed_nothing(check);
  };
  const auto will_do = [&](const CheckRecord& check) {
    return passed(check) || (is_excused(check) && (changed_nothing(check) ||
                                                   check.reason == Reason::kPrerequisiteFailed));
  };
  const auto settled = [&](const CheckRecord& check) {
    return will_do(check) || check.reason == Reason::kNotSelected;
  };
  const auto prepared = [&](const CheckRecord& step) {
    return passed(step) || step.reason == Reason::kUpToDate;
  };
  const bool changed = has(Reason::kWorkspaceChanged);
  if (const auto* worst = std::ranges::find_if(kRanking, has); worst != kRanking.end()) {
    record.reason = *worst;
  } else if (record.setup && !std::ranges::all_of(*record.setup, prepared)) {
    record.reason = Reason::kSetupFailed;
  } else if ((std::ranges::none_of(record.checks, will_do) && !record.shard) ||
             !std::ranges::all_of(record.checks, settled)) {
    record.reason = Reason::kCheckFailed;
  }
  record.result = record.reason ? Result::kFailed : Result::kPassed;
  if (changed) record.result = Result::kInvalid;
}

}  // namespace verigate::receipts
