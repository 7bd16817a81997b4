#pragma once

#include <optional>
#include <string>
#include <vector>

#include "receipts/summary.hpp"
#include "runner/redaction/secret_finder.hpp"
#include "runner/workspace/guard.hpp"

namespace verigate::runner {

struct ChangeReport {
  std::string diff;  ///< Bounded, redacted and printable.
  std::optional<std::string> patch;
  std::optional<std::string> why_no_patch;
};

/// Where a changed file's two versions can be had.
struct ChangeSources {
  const Baseline& baseline;
  const Guard& guard;
  std::optional<fs::path> rescued;  ///< The copy of the uncommitted files.
};

ChangeReport report_changes(const std::vector<receipts::Change>& changes,
                            const ChangeSources& sources, bool with_patch,
                            const SecretFinder& secrets, receipts::Style style);

}  // namespace verigate::runner
