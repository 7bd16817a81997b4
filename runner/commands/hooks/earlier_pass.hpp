// Spares a hook a run that has been made already. Each gives the caveats of that run.

#pragma once

#include "runner/commands/commands.hpp"
#include "runner/gate/gate.hpp"

namespace verigate::runner {

/// One that `verify --commit` would accept: the `last`, a stored one or one in the notes.
std::optional<receipts::Caveats> earlier_pass(const git::Revision& commit,
                                              const receipts::Evidence& last,
                                              const Selection& selection, const RunOptions& options,
                                              const Environment& env);

/// The last one, if `--reuse` would run only the checks that failed in it and were allowed to, as
/// it does in a matrix with `inputs`.
std::optional<receipts::Caveats> unchanged_pass(const Selection& selection, const Project& project,
                                                const RunOptions& options, const Environment& env,
                                                Console& console);

}  // namespace verigate::runner
