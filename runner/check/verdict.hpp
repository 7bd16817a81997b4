#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "matrix/matrix.hpp"
#include "receipts/record.hpp"
#include "runner/check/tally.hpp"
#include "sandbox/command.hpp"

namespace verigate::runner {

enum class WorkspaceState : std::uint8_t { kNotInspected, kUnchanged, kChanged };

/// All that a check's status depends on. The defaults are no pass.
struct CheckFacts {
  sandbox::Outcome outcome;
  bool interrupted = false;  ///< The gate was told to stop before it had all the facts.
  /// It is inspected last, so any fault of the gate's own leaves it not inspected.
  WorkspaceState workspace = WorkspaceState::kNotInspected;
  receipts::TestCounts tests;       ///< From its JUnit reports.
  Tally tally = Tally::kUnknown;    ///< From its output, if the reports hold no test.
  std::size_t missing_reports = 0;  ///< Its `junit` patterns that matched no new file.
  std::size_t unusable_reports = 0;
  bool created_protected_path = false;
  bool out_of_files = false;  ///< It seems to have met its `open-files` limit.
};

struct Verdict {
  receipts::Status status = receipts::Status::kError;
  std::optional<receipts::Reason> reason;
  std::optional<std::string> limit;  ///< The one that it exceeded.

  bool operator==(const Verdict&) const = default;
};

/// The only source of the status of a check that ran. It does no I/O and reads no clock.
Verdict verdict(const matrix::Check& check, const CheckFacts& facts);

/// Whether the check failed and did no harm. Nothing else may be tried again or allowed to fail.
bool is_plain_failure(const matrix::Check& check, const CheckFacts& facts);

}  // namespace verigate::runner
