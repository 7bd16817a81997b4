#pragma once

#include <optional>
#include <string>

#include "receipts/summary.hpp"
#include "runner/redaction/secret_finder.hpp"
#include "runner/workspace/edits.hpp"
#include "runner/workspace/guard.hpp"

namespace verigate::runner {

struct ChangeReport {
  std::string diff;  ///< Bounded, redacted and printable.
  std::optional<std::string> patch;
  std::optional<std::string> why_no_patch;
  bool is_of_a_part = false;  ///< The check that made the change saw only its inputs.
  Edits edits;  ///< All of the change or, for the reason that there is no patch, none of it.
};

/// For `git apply`. Empty if the old bytes of a file are not known.
std::optional<std::string> patch_of(const Edits& edits, receipts::Algorithm algorithm);

/// Shows what the last check changed, if anything, with a patch if the user's files lack the
/// change. `rescued` is the copy of the uncommitted files, which git does not have.
ChangeReport report_changes(const Guard& guard, const std::optional<fs::path>& rescued,
                            const SecretFinder& secrets, receipts::Style style);

}  // namespace verigate::runner
