// The short steps of a run, in their order.

#pragma once

#include "receipts/key.hpp"
#include "runner/gate/run.hpp"
#include "runner/isolation/isolation.hpp"
#include "runner/store/results.hpp"
#include "runner/workspace/rescue.hpp"

namespace verigate::runner {

enum class Sharing : std::uint8_t { kAlone, kWithOtherRuns };

/// Clears up after runs that were killed. With kAlone, the result is the workspace's lock.
os::Fd open_workspace(const Workspace& workspace, Sharing sharing, Console& console);

/// Replaces `run` with a stored pass that has the same `conditions`, if there is one.
bool restore_pass(const Project& project, const receipts::Key& key, Console& console,
                  RunResult& run);

void announce(const Project& project, const receipts::RunRecord& record, const Environment& env,
              Console& console);

/// Copies uncommitted files aside, if checks could destroy them, and says how to restore them.
Rescue save_work(const Project& project, const Baseline& baseline, const Uncommitted& uncommitted,
                 Console& console);

/// Copies `outputs` from an isolated view into the real tree, unless the run is invalid.
void bring_outputs_back(const Project& project, const Isolation& isolation, const Guard& guard,
                        Console& console);

/// Writes a sealed run's reports, and keeps a pass for reuse. `results` is opened if need be.
void write_results(const Project& project, bool dotenv, std::optional<Results>& results,
                   RunResult& run);

}  // namespace verigate::runner
