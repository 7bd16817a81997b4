// Spares a hook a run that has been made already.

#pragma once

#include "runner/commands/sign_off.hpp"

namespace verigate::runner {

/// One that `verify --commit` would accept: the `last`, a stored one or one in the notes.
std::optional<receipts::Caveats> earlier_pass(const git::Revision& commit,
                                              const receipts::Evidence& last,
                                              const SelectedMatrix& chosen,
                                              const RunOptions& options, const Environment& env);

/// Of the same receipts, the latest that is a sign-off.
std::optional<Acceptance> earlier_sign_off(const git::Revision& commit,
                                           const receipts::Evidence& last,
                                           const SelectedMatrix& chosen,
                                           const receipts::Expectation& expected,
                                           const Environment& env);

/// The last one, if `--reuse` would run only the checks that failed in it and were allowed to, as
/// it does in a matrix with `inputs`.
std::optional<receipts::Caveats> unchanged_pass(const Selection& selection, const Project& project,
                                                const RunOptions& options, const Environment& env,
                                                Console& console);

}  // namespace verigate::runner
