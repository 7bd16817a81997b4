#include <algorithm>

#include "runner/base/signals.hpp"
#include "runner/gate/steps.hpp"

namespace verigate::runner {

std::vector<CheckResult> run_checks(const Project& project, const Isolation& isolation,
                                    Guard& guard, const Environment& env, const CheckIo& io,
                                    bool fail_fast) {
  const std::vector<const matrix::Check*> checks = project.selected_checks();
  std::vector<CheckResult> results;
  std::set<std::string> passed;
  std::optional<std::size_t> last_inspected;
  guard.expect(checks.size());
  for (const matrix::Check* check : checks) {
    if (stop_signal() != 0) break;
    if (!std::ranges::all_of(check->needs,
                             [&](const auto& name) { return passed.contains(name); })) {
      results.push_back({skipped_record(*check, receipts::Reason::kPrerequisiteFailed)});
      continue;
    }
    const CheckResult& result =
        results.emplace_back(run_with_retries(*check, project, isolation, guard, env, io));
    if (!result.record.reason) passed.insert(check->name);
    if (result.facts.workspace != WorkspaceState::kNotInspected)
      last_inspected = results.size() - 1;
    if (result.facts.workspace != WorkspaceState::kUnchanged ||
        (fail_fast && fails_the_run(result.record)))
      break;
  }
  if (!last_inspected) return results;
  judge(*checks[*last_inspected], guard.add_writes(), io.secrets, results[*last_inspected]);
  // Nothing tells when an outside write came, so any earlier pass may rest on it.
  for (std::size_t i = 0; guard.last().changed_outside && i < *last_inspected; ++i) {
    if (!results[i].record.reason)
      judge(*checks[i], {.changed_outside = true}, io.secrets, results[i]);
  }
  return results;
}

}  // namespace verigate::runner
