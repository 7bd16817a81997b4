#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "receipts/record.hpp"
#include "receipts/test_case.hpp"

// A run in words. Everything returned is safe to print.
namespace verigate::receipts {

enum class Tone : std::uint8_t { kGood, kBad, kWarning, kStrong, kFaint };

struct Style {
  bool colour = false;
  [[nodiscard]] std::string paint(Tone tone, std::string_view text) const;
};

std::string abbreviated(const Digest& digest);

bool went_wrong(const CheckRecord& check);
/// It went wrong, and was not allowed to.
bool fails_the_run(const CheckRecord& check);

/// The names of the steps and checks for which `test` holds, such as is_flaky.
std::vector<std::string> names_where(const RunRecord& record, bool (*test)(const CheckRecord&));

/// Indented, and each cut to a readable length.
std::string last_lines(std::string_view log, std::size_t most);

/// What a check's status leaves unsaid, such as "exit 2". Empty for a plain pass.
std::string detail_of(const CheckRecord& check);

/// "failed (exit 1)".
std::string outcome_of(const Attempt& attempt);

/// The paths that a check changed, and what to do about it.
std::string explain_change(const CheckRecord& check);

/// Why the run has its result, such as "1 of 3 checks failed: lint".
std::string headline(const RunRecord& record);

/// A row for each check.
std::string table_of(const RunRecord& record, Style style);

/// Up to `most` of the tests that failed, each with the first line of its message.
std::string failed_cases(const std::vector<TestCase>& cases, std::size_t most);

/// The result and its headline, on one line.
std::string verdict_of(const RunRecord& record, Style style);

/// The whole record, for `show`.
std::string describe(const RunRecord& record, Style style);

/// "from the run of 2030-01-02T03:04:05Z on 0123456789ab".
std::string origin_of(const Carried& carried);

/// "service 'db' ended early (exit 1)".
std::string fate_of(const ServiceRecord& service);

}  // namespace verigate::receipts
