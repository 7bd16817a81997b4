#pragma once

#include "matrix/matrix.hpp"
#include "runner/redaction/secret_finder.hpp"
#include "runner/workspace/guard.hpp"
#include "sandbox/command.hpp"

// Writes facts into a check's record, redacted and bounded. None of this decides its status.
namespace verigate::runner {

/// A check that has not run, for that reason.
receipts::CheckRecord skipped_record(const matrix::Check& check, receipts::Reason reason);

void record_outcome(receipts::CheckRecord& record, const sandbox::Outcome& outcome,
                    matrix::NetworkMode network, const SecretFinder& secrets);
void record_inspection(receipts::CheckRecord& record, const Inspection& inspection,
                       const SecretFinder& secrets);

}  // namespace verigate::runner
