// The reports of recent passing runs, by their conditions. The store only saves time, so one that
// is damaged or cannot be written is no error.

#pragma once

#include <optional>

#include "receipts/key.hpp"
#include "runner/base/names.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {

struct StoredPass {
  receipts::RunRecord record;
  Reports reports;
};

/// A pass that the key signed, with the conditions of `wanted` and with its reports unaltered.
std::optional<StoredPass> find_pass(const std::optional<fs::path>& state,
                                    const receipts::RunRecord& wanted, const receipts::Key& key);

/// A run that did not pass withdraws earlier passes on the same files and matrix.
void remember_run(const std::optional<fs::path>& state, const receipts::RunRecord& record,
                  const Reports& reports);

}  // namespace verigate::runner
