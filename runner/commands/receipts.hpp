#pragma once

#include "receipts/verification.hpp"
#include "runner/commands/commands.hpp"

namespace verigate::runner {

/// The files that the query names. None if it asks for the notes.
std::vector<fs::path> receipt_files(const Selection& selection, const ReceiptQuery& query,
                                    const Environment& env);

/// With no bytes if the file cannot be read.
receipts::Evidence read_evidence(const fs::path& file);

}  // namespace verigate::runner
