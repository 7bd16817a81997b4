#pragma once

#include "matrix/matrix.hpp"
#include "receipts/record.hpp"
#include "runner/redaction/secret_finder.hpp"
#include "runner/workspace/guard.hpp"
#include "sandbox/command.hpp"

// Turns what happened into a check's record. Nothing but a clean exit followed by a clean boundary
// leaves it passed.
namespace verigate::runner {

/// A check that has not run.
receipts::CheckRecord initial_record(const matrix::Check& check, bool selected);

void record_outcome(receipts::CheckRecord& record, const sandbox::Outcome& outcome);
void record_network(receipts::CheckRecord& record, matrix::NetworkMode mode,
                    const sandbox::Outcome& outcome, const SecretFinder& secrets);
void record_boundary(receipts::CheckRecord& record, const Inspection& boundary,
                     const SecretFinder& secrets);
void record_failure(receipts::CheckRecord& record, receipts::Reason reason);
void record_error(receipts::CheckRecord& record, receipts::Reason reason);

}  // namespace verigate::runner
