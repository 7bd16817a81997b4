#pragma once

#include <string>

#include "receipts/envelope.hpp"
#include "receipts/record.hpp"

// A receipt is a signed in-toto Statement whose predicate carries the run record.
namespace verigate::receipts {

std::string write_receipt(const RunRecord& record, const Key& key);

/// Says nothing of who wrote it: check the signature first. Throws Malformed.
RunRecord record_of(const Envelope& envelope);

}  // namespace verigate::receipts
