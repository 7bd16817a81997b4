#include <fcntl.h>

#include <thread>

#include <gmock/gmock.h>

#include "runner/fingerprint/timestamps.hpp"
#include "runner/gate/steps.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::runner {
namespace {

using sandbox::Guarantee;
using sandbox::Outcome;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = Outcome::Kind;

/// What stands in for each command, by its first word. One that is not there exits with 0.
using Script = std::map<std::string, std::function<Outcome()>>;

Outcome exited(int code) { return {.kind = Kind::kExited, .exit_code = code}; }

/// Starts no process. Each command prints its words.
class FakeBackend : public sandbox::Backend {
 public:
  explicit FakeBackend(const Script& script) : script_(script) {}

  [[nodiscard]] std::string_view name() const override { return "fake"; }

  [[nodiscard]] std::set<Guarantee> guarantees(const sandbox::Policy& policy) const override {
    std::set<Guarantee> all = {Guarantee::kPathRules, Guarantee::kNestedRules};
    if (!policy.user_namespaces) all.insert(Guarantee::kNoCapabilities);
    if (policy.network == sandbox::Network::kLoopbackOnly) all.insert(Guarantee::kNoNetwork);
    return all;
  }

  [[nodiscard]] Outcome run(const sandbox::Policy& /*policy*/, const sandbox::Command& command,
                            const sandbox::Observer& observer) const override {
    for (const std::string& word : command.argv) observer.on_output(word + "\n");
    const auto step = script_.find(command.argv.empty() ? "trial" : command.argv.front());
    return step == script_.end() ? exited(0) : step->second();
  }

 private:
  const Script& script_;
};

class RunChecks : public ::testing::Test {
 protected:
  void SetUp() override { write("a.txt", "one"); }

  void write(const std::string& path, const std::string& text) const {
    testing::write_file(root / path, text);
  }

  /// A step that writes a file, as its check or somebody else might.
  [[nodiscard]] std::function<Outcome()> writing(const std::string& path, const std::string& text,
                                                 int code = 0) const {
    return [=, this] {
      write(path, text);
      return exited(code);
    };
  }

  /// Gives each result as "NAME STATUS REASON".
  std::vector<std::string> run(const std::string& matrix, bool fail_fast = false) {
    write("verigate.yml", matrix);
    // Until the clock has moved on, the gate does not trust the files' times.
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
    const Project project = load_project({.directory = root}, env);
    Console console(screen.get(), env);
    BackendChoice choice(kAutoSandbox, project.matrix, env, 0, table);
    const Baseline baseline = take_baseline(project.workspace, env, {});
    const Isolation isolation(project, baseline, project.selected_checks(), {}, env, choice,
                              console);
    isolation.describe(record, env);
    Guard guard = isolation.make_guard(console.progress());
    results = run_checks(project, isolation, guard, env, {console, secrets}, fail_fast);
    std::vector<std::string> rows;
    for (const CheckResult& result : results) {
      const receipts::CheckRecord& check = result.record;
      rows.push_back(check.name + " " + name_of(check.status) +
                     (check.reason ? " " + name_of(*check.reason) : ""));
    }
    return rows;
  }

  testing::Scratch scratch;
  fs::path root = scratch.path() / "project";
  Environment env = {{"HOME", scratch.path()}};
  os::Fd screen = os::open_file(scratch.path() / "screen", O_WRONLY | O_CREAT, 0600);
  SecretFinder secrets{{"hunter2hunter2"}, {}};
  Script script;
  std::vector<sandbox::BackendKind> table = {
      {.name = "fake",
       .make = [this](unsigned) { return std::make_unique<FakeBackend>(script); },
       .automatic = true}};
  receipts::RunRecord record;
  std::vector<CheckResult> results;
};

constexpr const char* kThreeChecks = "checks: {a: [a], b: [b], c: [c]}\n";
const std::string kChanged = " invalid WorkspaceChangedDuringVerification";

TEST_F(RunChecks, APassCarriesItsRedactedLogAndBothFingerprints) {
  EXPECT_THAT(run("checks: {a: [say, hunter2hunter2]}"), ElementsAre("a passed"));
  const CheckResult& result = results.at(0);
  EXPECT_EQ(result.log.text, "say\n[REDACTED]\n");
  EXPECT_EQ(result.record.log, receipts::sha256(result.log.text));
  EXPECT_EQ(result.record.fingerprint_after.value(), result.record.fingerprint_before.value());
  EXPECT_FALSE(result.failure);
}

TEST_F(RunChecks, AFailureLetsLaterChecksRunUnlessFailFast) {
  script["b"] = [] { return exited(7); };
  EXPECT_THAT(run(kThreeChecks), ElementsAre("a passed", "b failed CheckFailed", "c passed"));
  EXPECT_EQ(results.at(1).record.exit_code, 7);
  EXPECT_THAT(run(kThreeChecks, true), ElementsAre("a passed", "b failed CheckFailed"));
}

TEST_F(RunChecks, ACheckIsSkippedIfOneThatItNeedsDidNotPass) {
  script["a"] = [] { return exited(1); };
  EXPECT_THAT(run("checks: {a: [a], b: {run: [b], needs: a}, c: [c], d: {run: [d], needs: b}, e: "
                  "{run: [e], needs: c}}"),
              ElementsAre("a failed CheckFailed", "b skipped PrerequisiteFailed", "c passed",
                          "d skipped PrerequisiteFailed", "e passed"));
}

TEST_F(RunChecks, AChangeStopsTheRunAndOutranksAFailure) {
  script["b"] = writing("a.txt", "other", 1);
  EXPECT_THAT(run(kThreeChecks), ElementsAre("a passed", "b" + kChanged));
  EXPECT_THAT(results.at(1).record.changes, ElementsAre(receipts::Change{"a.txt"}));
}

TEST_F(RunChecks, AFaultStopsTheRunAndIsReturnedWithTheLog) {
  const std::vector<std::tuple<std::function<Outcome()>, std::string, ExitCode>> cases = {
      {[]() -> Outcome { throw std::runtime_error("broken"); }, "GateFailed",
       ExitCode::kGateFailed},
      {[] { return Outcome{.kind = Kind::kLost}; }, "GateFailed", ExitCode::kGateFailed},
      {[] { return Outcome{.kind = Kind::kSetupFailed}; }, "IsolationUnavailable",
       ExitCode::kNoIsolation}};
  for (const auto& [step, reason, code] : cases) {
    script["b"] = step;
    EXPECT_THAT(run(kThreeChecks), ElementsAre("a passed", "b error " + reason));
    EXPECT_EQ(results.at(1).failure.value().code(), code);
    EXPECT_EQ(results.at(1).log.text, "b\n");
    EXPECT_FALSE(results.at(1).record.fingerprint_after);
  }
}

TEST_F(RunChecks, ReportsAndProtectedPathsAreFacts) {
  const std::string matrix =
      "ignore: ['*.xml']\nchecks: {a: {run: [a], junit: r.xml, deny-write: no.xml}}";
  EXPECT_THAT(run(matrix), ElementsAre("a failed ReportUnusable"));
  EXPECT_THAT(results.at(0).log.text, HasSubstr("'r.xml' is missing"));
  script["a"] = writing("r.xml", "<testsuite><testcase name='t'><failure/></testcase></testsuite>");
  EXPECT_THAT(run(matrix), ElementsAre("a failed TestsFailed"));
  script["a"] = writing("r.xml", "<testsuite><testcase name='t'/></testsuite>");
  EXPECT_THAT(run(matrix), ElementsAre("a passed"));
  EXPECT_EQ(results.at(0).tests.at(0).name, "t");
  script["a"] = [&, report = script["a"]] {
    write("no.xml", "");
    return report();
  };
  EXPECT_THAT(run(matrix), ElementsAre("a failed ProtectedPathCreated"));
}

TEST_F(RunChecks, AnOutsideWriteIsFoundHoweverAProtectedRunEnds) {
  const std::vector<std::pair<Outcome, std::vector<std::string>>> endings = {
      {exited(0), {"a" + kChanged, "b" + kChanged, "c" + kChanged}},
      {exited(1), {"a" + kChanged, "b" + kChanged}},
      {{.kind = Kind::kLost}, {"a" + kChanged, "b error GateFailed"}},
      {{.kind = Kind::kCancelled}, {"a" + kChanged, "b error Interrupted"}}};
  for (const std::string mode : {"read-only", "isolated"}) {
    for (const auto& [ending, expected] : endings) {
      // In the last check to run, since on a tmpfs an earlier write would end the run at once.
      script = {{expected.size() == 3 ? "c" : "b", [&] {
                   write("a.txt", "one");
                   return ending;
                 }}};
      EXPECT_EQ(run("workspace: " + mode + "\n" + kThreeChecks, true), expected) << mode;
      EXPECT_TRUE(results.at(0).record.changed_outside);
      EXPECT_FALSE(results.at(0).record.fingerprint_after);
    }
  }
  script = {{"a", writing("a.txt", "one")}};
  EXPECT_THAT(run(kThreeChecks), ElementsAre("a passed", "b passed", "c passed"));
  EXPECT_THAT(results.at(0).record.touched, ElementsAre("a.txt"));
}

TEST_F(RunChecks, AnOutsideWriteIsFoundWhenTheLastCheckIsSkipped) {
  script["a"] = writing("a.txt", "one", 1);
  EXPECT_EQ(run("workspace: read-only\nchecks: {a: [a], b: {run: [b], needs: a}}").at(0),
            "a" + kChanged);
}

TEST_F(RunChecks, AnOutsideWriteIsListedBesideWhatTheCheckLeft) {
  script["a"] = [&] {
    write("junk", "");
    return writing("a.txt", "one")();
  };
  EXPECT_THAT(run("workspace: read-only\nchecks: {a: [a]}"), ElementsAre("a" + kChanged));
  EXPECT_THAT(results.at(0).record.changes,
              ElementsAre(receipts::Change{"a.txt"},
                          receipts::Change{"junk", receipts::ChangeKind::kAdded}));
  EXPECT_THAT(results.at(0).record.touched, ElementsAre());
}

TEST_F(RunChecks, AFolderThatWasMovedAndPutBackIsAnOutsideWrite) {
  write("src/b.txt", "two");
  if (!stamps_its_entries(AT_FDCWD, root)) GTEST_SKIP() << "needs ext4, XFS, Btrfs or F2FS";
  const std::string matrix = "workspace: read-only\nignore: ['*.o']\nchecks: {a: [a]}";
  script["a"] = writing("src/b.o", "");
  EXPECT_THAT(run(matrix), ElementsAre("a passed"));
  script["a"] = [&] {
    fs::rename(root / "src", scratch.path() / "away");
    fs::rename(scratch.path() / "away", root / "src");
    return exited(0);
  };
  EXPECT_THAT(run(matrix), ElementsAre("a" + kChanged));
  EXPECT_THAT(results.at(0).record.changes, ElementsAre(receipts::Change{"src/"}));
}

TEST_F(RunChecks, AWriteThroughAHardLinkCountsButRemovingTheLinkDoesNot) {
  const std::string matrix = "workspace: read-only\n" + std::string(kThreeChecks);
  fs::create_hard_link(root / "a.txt", scratch.path() / "link");
  script["a"] = writing("../link", "one");
  EXPECT_THAT(run(matrix), ElementsAre("a" + kChanged));
  script["a"] = [&] {
    fs::last_write_time(root / "a.txt", fs::last_write_time(root / "a.txt"));
    return exited(0);
  };
  EXPECT_THAT(run(matrix), ElementsAre("a" + kChanged));
  script["a"] = writing("../link", "other");
  EXPECT_THAT(run(matrix), ElementsAre("a" + kChanged));
  EXPECT_FALSE(results.at(0).record.changed_outside);
  script["a"] = [&] { return exited(fs::remove(scratch.path() / "link") ? 0 : 1); };
  EXPECT_THAT(run(matrix), ElementsAre("a passed", "b passed", "c passed"));
}

TEST_F(RunChecks, TheRunHasTheGuaranteesThatAllItsChecksHave) {
  run("profile: filtered\nnetwork: blocked\nchecks: {a: [a], b: [b]}");
  EXPECT_TRUE(record.sandbox.guarantees.at("no_network") &&
              record.sandbox.guarantees.at("no_capabilities"));
  run("profile: filtered\nchecks: {a: [a], b: {run: [b], network: blocked, allow-user-namespaces: "
      "true}}");
  EXPECT_FALSE(record.sandbox.guarantees.at("no_network") ||
               record.sandbox.guarantees.at("no_capabilities"));
  EXPECT_TRUE(record.sandbox.guarantees.at("path_rules"));
}

TEST_F(RunChecks, TheFirstAutomaticBackendThatWorksIsChosen) {
  const Script broken = {
      {"trial", [] { return Outcome{.kind = Kind::kSetupFailed, .detail = "not here"}; }}};
  const auto make_broken = [&](unsigned) { return std::make_unique<FakeBackend>(broken); };
  table.front().lacks = {"no speed"};
  table.insert(table.begin(), {{"manual", make_broken, false}, {"best", make_broken, true}});
  EXPECT_THAT(run("checks: {a: [a]}"), ElementsAre("a passed"));
  EXPECT_THAT(testing::read_file(scratch.path() / "screen"),
              HasSubstr("falling back to the fake sandbox, which has no speed; see 'verigate "
                        "doctor' (best: not here)"));
  table.pop_back();
  EXPECT_THAT([&] { run("checks: {a: [a]}"); },
              ::testing::ThrowsMessage<Failure>(HasSubstr("cannot be set up: best: not here")));
}

}  // namespace
}  // namespace verigate::runner
