#include "runner/check/verdict.hpp"

#include <gmock/gmock.h>

namespace verigate::runner {

void PrintTo(const Verdict& verdict, std::ostream* out) {  // NOLINT(*-identifier-naming,*-linkage)
  *out << name_of(verdict.status) << " " << (verdict.reason ? name_of(*verdict.reason) : "") << " "
       << verdict.limit.value_or("");
}

namespace {

using receipts::Reason;
using receipts::Status;
using sandbox::Outcome;
using Kind = Outcome::Kind;
using enum Tally;
using enum WorkspaceState;

/// What a check declares of its tests and what it leaves, with the verdict if all else is well.
struct TestRow {
  std::size_t patterns;
  std::size_t missing;
  std::int64_t tests;
  Tally tally;
  std::optional<Reason> objection;  ///< `allow-zero-tests` waives each of these.
};

const std::vector<TestRow> kTestRows = {{0, 0, 0, kUnknown, std::nullopt},
                                        {0, 0, 0, kSomeTests, std::nullopt},
                                        {0, 0, 0, kNoTests, Reason::kNoTestsCollected},
                                        {2, 0, 0, kUnknown, Reason::kNoTestsCollected},
                                        {2, 0, 0, kSomeTests, std::nullopt},
                                        {2, 0, 0, kNoTests, Reason::kNoTestsCollected},
                                        {2, 0, 3, kUnknown, std::nullopt},
                                        {2, 0, 3, kSomeTests, std::nullopt},
                                        {2, 0, 3, kNoTests, std::nullopt},
                                        {2, 1, 0, kUnknown, Reason::kNoTestsCollected},
                                        {2, 1, 0, kSomeTests, Reason::kReportUnusable},
                                        {2, 1, 0, kNoTests, Reason::kNoTestsCollected},
                                        {2, 1, 3, kUnknown, Reason::kReportUnusable},
                                        {2, 1, 3, kSomeTests, Reason::kReportUnusable},
                                        {2, 1, 3, kNoTests, Reason::kReportUnusable},
                                        {2, 2, 0, kUnknown, Reason::kReportUnusable},
                                        {2, 2, 0, kSomeTests, Reason::kReportUnusable},
                                        {2, 2, 0, kNoTests, Reason::kNoTestsCollected}};

/// Every way for a command to end. All but the first are no pass, even with an exit code of 0.
const std::vector<std::pair<Outcome, Verdict>> kOutcomes = {
    {{.kind = Kind::kExited, .exit_code = 0}, {Status::kPassed}},
    {{.kind = Kind::kExited, .exit_code = 1}, {Status::kFailed, Reason::kCheckFailed}},
    {{.kind = Kind::kExited}, {Status::kFailed, Reason::kCheckFailed}},
    {{.kind = Kind::kSignalled, .exit_code = 0, .signal = 9},
     {Status::kFailed, Reason::kCheckFailed}},
    {{.kind = Kind::kTimedOut, .exit_code = 0}, {Status::kTimeout, Reason::kTimedOut}},
    {{.kind = Kind::kOverLimit, .exit_code = 0, .limit = sandbox::Limit::kMemory},
     {Status::kFailed, Reason::kLimitExceeded, "memory"}},
    {{.kind = Kind::kCancelled, .exit_code = 0}, {Status::kError, Reason::kInterrupted}},
    {{.kind = Kind::kNotStarted, .exit_code = 0}, {Status::kError, Reason::kCommandNotStarted}},
    {{.kind = Kind::kSetupFailed, .exit_code = 0}, {Status::kError, Reason::kIsolationUnavailable}},
    {{.kind = Kind::kLost, .exit_code = 0}, {Status::kError, Reason::kGateFailed}}};

CheckFacts facts_of(const TestRow& row) {
  return {.outcome = kOutcomes.front().first,
          .workspace = kUnchanged,
          .tests = {.total = row.tests},
          .tally = row.tally,
          .missing_reports = row.missing};
}

matrix::Check check_of(const TestRow& row, bool allow_zero_tests) {
  return {.junit = std::vector<std::string>(row.patterns), .allow_zero_tests = allow_zero_tests};
}

/// Tries the facts that are yes or no in every combination, and counts the passes.
int count_passes(const TestRow& row, const Outcome& outcome, WorkspaceState workspace) {
  int passes = 0;
  for (unsigned bits = 0; bits < 64; ++bits) {
    const auto bit = [&](unsigned place) { return (bits >> place & 1U) == 1; };
    CheckFacts facts = facts_of(row);
    facts.outcome = outcome;
    facts.workspace = workspace;
    facts.out_of_files = bit(1);
    facts.interrupted = bit(2);
    facts.tests.failed = bit(3) ? 1 : 0;
    facts.unusable_reports = bit(4) ? 1 : 0;
    facts.created_protected_path = bit(5);
    const Verdict given = verdict(check_of(row, bit(0)), facts);
    const bool earned = &outcome == &kOutcomes.front().first && workspace == kUnchanged &&
                        bits < 4 && (!row.objection || bit(0));
    EXPECT_EQ(given == Verdict{Status::kPassed}, earned) << "facts " << bits;
    EXPECT_EQ(given.status != Status::kPassed, given.reason.has_value());
    passes += given.status == Status::kPassed ? 1 : 0;
  }
  return passes;
}

TEST(Verdict, OfEveryCombinationOfFactsOnlyTheEarnedOnesPass) {
  int passes = 0;
  for (const TestRow& row : kTestRows) {
    SCOPED_TRACE("row " + std::to_string(&row - kTestRows.data()));
    for (const auto& [outcome, expected] : kOutcomes) {
      for (const WorkspaceState workspace : {kNotInspected, kUnchanged, kChanged})
        passes += count_passes(row, outcome, workspace);
    }
  }
  // 6 rows by themselves and all 18 with `allow-zero-tests`, each with and without a stray hint.
  EXPECT_EQ(passes, (6 + 18) * 2);
}

TEST(Verdict, NoFactsAreNoPass) {
  EXPECT_EQ(verdict({}, {}), (Verdict{Status::kError, Reason::kGateFailed}));
}

TEST(Verdict, NamesHowTheCommandEnded) {
  for (const auto& [outcome, expected] : kOutcomes)
    EXPECT_EQ(verdict({}, {.outcome = outcome, .workspace = kUnchanged}), expected);
}

TEST(Verdict, NamesWhatIsWrongWithTheTests) {
  for (const TestRow& row : kTestRows) {
    EXPECT_EQ(verdict(check_of(row, false), facts_of(row)),
              (Verdict{row.objection ? Status::kFailed : Status::kPassed, row.objection}))
        << "row " << &row - kTestRows.data();
  }
}

TEST(Verdict, EachObjectionOutranksThoseBeforeIt) {
  const matrix::Check check = {.junit = {"a.xml"}};
  CheckFacts facts = {
      .outcome = kOutcomes.front().first, .workspace = kUnchanged, .tally = kSomeTests};
  const std::vector<std::pair<std::function<void()>, Verdict>> steps = {
      {[] {}, {Status::kPassed}},
      {[&] { facts.created_protected_path = true; },
       {Status::kFailed, Reason::kProtectedPathCreated}},
      {[&] { facts.missing_reports = 1; }, {Status::kFailed, Reason::kReportUnusable}},
      {[&] { facts.tally = kNoTests; }, {Status::kFailed, Reason::kNoTestsCollected}},
      {[&] { facts.unusable_reports = 1; }, {Status::kFailed, Reason::kReportUnusable}},
      {[&] { facts.tests = {.total = 1, .failed = 1}; }, {Status::kFailed, Reason::kTestsFailed}},
      {[&] { facts.outcome.exit_code = 1; }, {Status::kFailed, Reason::kCheckFailed}},
      {[&] { facts.out_of_files = true; }, {Status::kFailed, Reason::kLimitExceeded, "open-files"}},
      {[&] { facts.workspace = kChanged; },
       {Status::kInvalid, Reason::kWorkspaceChanged, "open-files"}},
      {[&] { facts.workspace = kNotInspected; }, {Status::kError, Reason::kGateFailed}},
      {[&] { facts.outcome.kind = Kind::kSetupFailed; },
       {Status::kError, Reason::kIsolationUnavailable}},
      {[&] { facts.interrupted = true; }, {Status::kError, Reason::kInterrupted}}};
  for (const auto& [step, expected] : steps) {
    step();
    EXPECT_EQ(verdict(check, facts), expected);
  }
}

TEST(Verdict, MinTestsCountsThoseThatRanAndNoSettingWaivesIt) {
  for (const bool allow_zero : {false, true}) {
    const matrix::Check check = {
        .junit = {"r.xml"}, .allow_zero_tests = allow_zero, .min_tests = 3};
    const auto reason = [&](receipts::TestCounts tests, std::size_t missing = 0) {
      return verdict(check, {.outcome = {.kind = Kind::kExited, .exit_code = 0},
                             .workspace = kUnchanged,
                             .tests = tests,
                             .missing_reports = missing})
          .reason;
    };
    EXPECT_EQ(reason({.total = 4, .skipped = 1}), std::nullopt);
    EXPECT_EQ(reason({.total = 4, .skipped = 2}), Reason::kTooFewTests);
    EXPECT_EQ(reason({}), Reason::kTooFewTests);
    EXPECT_EQ(reason({}, 1), allow_zero ? Reason::kTooFewTests : Reason::kReportUnusable);
  }
}

TEST(Verdict, OnlyAHarmlessFailureIsPlain) {
  for (const auto& [outcome, expected] : kOutcomes) {
    const bool is_the_gates = outcome.kind == Kind::kCancelled || outcome.kind == Kind::kLost ||
                              outcome.kind == Kind::kSetupFailed;
    EXPECT_EQ(is_plain_failure({}, {.outcome = outcome, .workspace = kUnchanged}),
              expected.reason && !is_the_gates);
    for (const CheckFacts& facts : std::vector<CheckFacts>{
             {.outcome = outcome, .workspace = kChanged},
             {.outcome = outcome, .workspace = kNotInspected},
             {.outcome = outcome, .interrupted = true, .workspace = kUnchanged},
             {.outcome = outcome, .workspace = kUnchanged, .created_protected_path = true}})
      EXPECT_FALSE(is_plain_failure({}, facts));
  }
}

}  // namespace
}  // namespace verigate::runner
