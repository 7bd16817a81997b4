#include "runner/project/departure.hpp"

#include <algorithm>

#include "matrix/canonical.hpp"
#include "runner/base/failure.hpp"

namespace verigate::runner {

std::optional<std::string> first_departure(matrix::Matrix trusted, matrix::Matrix own) {
  for (const matrix::Check& check : trusted.checks) {
    const auto same = std::ranges::find(own.checks, check.name, &matrix::Check::name);
    if (same == own.checks.end()) return "lacks the check " + named(check.name);
    same->fix = check.fix;
    if (canonical_form(*same) != canonical_form(check))
      return "changes the check " + named(check.name);
  }
  if (own.signers != trusted.signers) return "changes the signers";
  trusted.checks.clear();
  own.checks.clear();
  if (canonical_form(own, "") == canonical_form(trusted, "")) return std::nullopt;
  return "changes the settings that its checks run under";
}

}  // namespace verigate::runner
