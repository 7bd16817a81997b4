#pragma once

#include "receipts/json.hpp"
#include "receipts/record.hpp"

namespace verigate::receipts {

Json to_json(const RunRecord& record);

/// Throws Malformed, also for a format version that it does not know.
RunRecord record_from_json(const Json& json);

}  // namespace verigate::receipts
