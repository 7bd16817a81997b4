// The reports of recent passing runs, by their conditions. The store only saves time, so one that
// is damaged or cannot be written is no error.

#pragma once

#include <optional>

#include "receipts/key.hpp"
#include "runner/fingerprint/baseline.hpp"
#include "runner/reuse/conditions.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {

struct StoredPass {
  receipts::RunRecord record;
  Reports reports;
};

/// The receipts of the stored passes for that matrix, whoever signed them.
std::vector<std::string> stored_receipts(const std::optional<fs::path>& state,
                                         const Digest& matrix);

class PassStore {
 public:
  PassStore(const Workspace& workspace, const receipts::Key& key);

  /// A pass that the key signed, with the conditions of `wanted` and with its reports unaltered.
  [[nodiscard]] std::optional<StoredPass> find(const receipts::RunRecord& wanted) const;

  /// Why there is no pass for these conditions, judged by the workspace's last one.
  [[nodiscard]] std::string explain_miss(Conditions conditions, const Snapshot& files) const;

  /// A run that did not pass withdraws earlier passes on the same files and matrix.
  void remember(const receipts::RunRecord& record, const Conditions& conditions,
                const Reports& reports) const;

 private:
  std::optional<fs::path> state_;
  std::string workspace_name_;
  const receipts::Key& key_;
};

}  // namespace verigate::runner
