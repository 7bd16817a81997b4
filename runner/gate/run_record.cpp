#include <algorithm>

#include "receipts/junit.hpp"
#include "receipts/receipt.hpp"
#include "runner/base/signals.hpp"
#include "runner/fingerprint/uncommitted.hpp"
#include "runner/gate/steps.hpp"

namespace verigate::runner {
namespace {

using receipts::CheckRecord;
using receipts::Reason;
using receipts::RunRecord;

Reason reason_for(ExitCode code) {
  if (code == ExitCode::kWorkspaceChanged) return Reason::kWorkspaceChanged;
  return code == ExitCode::kNoIsolation ? Reason::kIsolationUnavailable : Reason::kGateFailed;
}

}  // namespace

RunRecord initial_record(const Venue& venue) {
  const Project& project = venue.project;
  RunRecord record = {
      .gate_version = VERIGATE_VERSION,
      .started_at = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()),
      .matrix = project.identity,
      .sandbox = {.backend = std::string(sandbox::kNoSandbox)},
      .shard = project.shard,
      .clean = venue.checkout != nullptr};
  if (venue.checkout) record.source = venue.checkout->source().kind;
  if (!project.matrix.setup.empty()) record.setup.emplace();
  for (const matrix::Check& step : project.matrix.setup)
    record.setup->push_back(skipped_record(step, Reason::kRunStopped));
  for (const matrix::Check& check : project.matrix.checks) {
    const bool selected = std::ranges::count(project.selected, check.name) > 0;
    record.checks.push_back(
        skipped_record(check, selected ? Reason::kRunStopped : Reason::kNotSelected));
  }
  return record;
}

void record_baseline(RunRecord& record, const Venue& venue, const Start& start) {
  const Baseline& baseline = *start.baseline;
  record.fingerprint = baseline.fingerprint;
  record.files = std::ssize(baseline.snapshot.files);
  if (venue.checkout) {
    const Source& source = venue.checkout->source();
    record.dirty = source.dirty;
    record.commit = source.commit;
    if (venue.real.repository) record.tree = source.tree;
    return;
  }
  const auto& repository = baseline.coverage.scopes.at("").repository;
  record.dirty = !start.dirty.empty();
  const Binding binding = tree_when_committed(baseline, start.dirty);
  record.tree = binding.tree;
  record.unbound = binding.why_none;
  if (repository && !record.dirty) record.commit = repository->head;
}

void record_ignored(RunRecord& record, const std::vector<std::string>& ignored,
                    const SecretFinder& secrets) {
  record.ignored = paths_for_receipt(ignored, secrets);
  record.ignored_count = std::ssize(ignored);
}

void record_check(RunResult& run, CheckRecord& record, CheckResult check) {
  const auto logs = logs_of(check.record);
  const std::string label = std::exchange(check.record.name, record.name);
  check.record.approvals = std::move(record.approvals);
  record = std::move(check.record);
  if (record.log) check.other_logs.insert(check.other_logs.begin(), std::move(check.log));
  for (std::size_t i = 0; i < logs.size(); ++i) {
    LogText::Finished& log = check.other_logs.at(i);
    run.reports.logs[logs[i].first] = std::move(log.text);
    if (log.written) run.reports.long_logs[logs[i].first] = std::move(log.written);
  }
  run.facts[label] = std::move(check.facts);
  run.tests[label] = std::move(check.tests);
  run.diagnostics[label] = std::move(check.diagnostics);
  if (record.git_moved.value_or(false) && a_check_moved_git(run.record)) {
    run.record.tree.reset();
    run.record.unbound = "check " + named(label) + " made git switch, stash or reset";
  }
  if (check.failure) record_stop(run, *check.failure);
}

void join_confinement(RunRecord& run, CheckRecord& check, const RunRecord& own, bool is_first) {
  if (is_first) {
    run.policy = own.policy;
    run.sandbox = own.sandbox;
  }
  std::erase_if(run.policy.paths, [&](const auto& rule) {
    const auto same = own.policy.paths.find(rule.first);
    if (same != own.policy.paths.end() && same->second == rule.second) return false;
    for (CheckRecord& other : run.checks) {
      if (other.backend && &other != &check) other.paths.insert(rule);
    }
    return true;
  });
  for (const auto& rule : own.policy.paths) {
    if (!run.policy.paths.contains(rule.first)) check.paths.insert(rule);
  }
  receipts::SandboxRecord& weakest = run.sandbox;
  // A container gives no less than a backend on the host, Landlock aside.
  if (weakest.backend == sandbox::kContainerSandbox || own.sandbox.backend == sandbox::kNoSandbox) {
    weakest.backend = own.sandbox.backend;
    run.policy.network = own.policy.network;
  }
  for (auto& [name, is_enforced] : weakest.guarantees)
    is_enforced = is_enforced && enforced(own.sandbox, {name});
  weakest.landlock_abi = std::min(weakest.landlock_abi, own.sandbox.landlock_abi);
}

bool record_stop(RunResult& run, const std::exception& error) {
  // A pass that was being restored must not be written as it stands.
  if (std::exchange(run.reused, false)) run.reports = {};
  if (dynamic_cast<const Interrupted*>(&error) != nullptr) {
    run.record.reason = Reason::kInterrupted;
    return true;
  }
  run.failure = as_failure(error);
  run.record.reason = reason_for(run.failure->code());
  return run.record.reason == Reason::kWorkspaceChanged ||
         std::ranges::any_of(steps_and_checks(run.record),
                             [](const CheckRecord& check) { return check.started_at.has_value(); });
}

void seal(RunResult& run, std::chrono::nanoseconds elapsed, const receipts::Key& key,
          Platform platform) {
  RunRecord& record = run.record;
  record.duration = std::chrono::floor<std::chrono::milliseconds>(elapsed);
  if (run.change.patch) record.patch = receipts::sha256(*run.change.patch);
  conclude(record);
  run.reports.patch = run.change.patch;
  run.reports.junit = write_junit(
      record, run.reports.logs, run.tests,
      platform == Platform::kGitlab ? receipts::Dialect::kGitlab : receipts::Dialect::kJenkins);
  record.junit = receipts::sha256(run.reports.junit);
  run.reports.receipt = write_receipt(record, key);
}

}  // namespace verigate::runner
