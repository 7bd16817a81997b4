#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

using Output = Workbench;
FOR_ORDINARY_USER(Output);

TEST_P(Output, AnUnfinishedLineStreamsLive) {
  const Process process("exec verigate run --check c 'printf %s.... 12; sleep 200'", launch);
  EXPECT_TRUE(eventually([&] { return process.output_so_far().ends_with("12...."); }));
}

TEST_P(Output, AFloodIsDrainedAndItsHeadAndTailKept) {
  const Ran ran = gate("echo first; head -c 20000000 < <(yes filler); echo; echo last");
  EXPECT_EQ(ran.status, 0);
  EXPECT_LT(ran.out.size(), 1'100'000U);
  const std::string log = read_file(repo / ".verigate/logs/c.log");
  EXPECT_LE(log.size(), 1U << 20U);
  EXPECT_TRUE(log.starts_with("first\n") && log.ends_with("\nlast\n"));
  EXPECT_TRUE(record().checks[0].output_truncated);
  EXPECT_EQ(record().checks[0].output_bytes, 20'000'012);
}

TEST_P(Output, SecretsReachNoOutput) {
  launch.env["DEPLOY_TOKEN"] = "not-a-real-secret";
  matrix("redact: ['ACME-[0-9]{8}']\npass-env: [DEPLOY_TOKEN]\nchecks:\n  c: 'true'\n");
  const Ran ran =
      gate("echo $DEPLOY_TOKEN ACME-$((12345677+1)) | tee -a a.txt; touch $DEPLOY_TOKEN; false");
  EXPECT_THAT(ran, exits(3, "+[REDACTED] [REDACTED]"));
  const std::string all =
      ran.text() + ok("cat .verigate/junit.xml .verigate/logs/*; verigate show --json");
  EXPECT_THAT(all, AllOf(Not(HasSubstr("not-a-real")), Not(HasSubstr("12345678"))));
}

TEST_P(Output, TextFromACheckCannotControlTheTerminal) {
  const Ran ran = gate(R"(printf '\033]0;title\a\033[2Jplain\b\n'; touch $'x\033[2J\ny')");
  EXPECT_THAT(ran, exits(3, R"(x\x1B[2J\x0Ay)"));
  EXPECT_EQ(ran.text().find_first_of("\033\a\b"), std::string::npos);
}

TEST_P(Output, ATerminalGetsAStatusLineAndColourUnlessNoColor) {
  const std::string run =
      "TERM=xterm script -qec \"verigate run --check slow 'sleep 1'\" /dev/null";
  EXPECT_THAT(ok(run), AllOf(ContainsRegex("running slow [0-9]+ms"), HasSubstr("\033[32mPASSED")));
  EXPECT_THAT(ok("NO_COLOR=1 " + run),
              AllOf(HasSubstr("running slow"), Not(HasSubstr("\033[32m"))));
}

TEST_P(Output, AClosedOutputStillLeavesAReceipt) {
  ok("verigate run --check c 'seq 100000' >&-");
  EXPECT_EQ(record().result, receipts::Result::kPassed);
  ok("rm -r .verigate; verigate run --check c 'seq 100000' | true");
  EXPECT_EQ(record().result, receipts::Result::kPassed);
}

TEST_P(Output, AStalledReaderHoldsUpNeitherATimeoutNorTheEnd) {
  const Ran ran =
      sh("mkfifo ../pipe; exec 8<> ../pipe; verigate run --timeout 1s --check c 'seq 100000; sleep "
         "200' >&8");
  EXPECT_THAT(ran, exits(1, "nothing is reading the output"));
  EXPECT_EQ(record().checks[0].status, receipts::Status::kTimeout);
}

TEST_P(Output, TheRecordDoesNotGoWithUnreadProgress) {
  EXPECT_THAT(
      ok("mkfifo ../pipe; exec 8<> ../pipe; verigate run --json --check c 'seq 100000' 2>&8"),
      HasSubstr(R"("result": "passed")"));
}

TEST_P(Output, ASlowReaderGetsEverything) {
  EXPECT_THAT(ok("verigate run --check c 'seq 30000' | { for i in $(seq 24); do head -c 1000; "
                 "sleep 0.5; done; cat; } | tail -2"),
              HasSubstr("PASSED"));
}

TEST_P(Output, ALongLogIsKeptWholeAndHasItsDigest) {
  matrix(
      "limits: {output: 1GiB}\nchecks: {c: 'rm -r .verigate; seq 100000; mkdir .verigate; seq "
      "6000000', d: seq 6000000}");
  ok(std::string(SANITIZED ? "" : "ulimit -v 900000; ") +
     "verigate run > /dev/null; (seq 100000; seq 6000000) | cmp - .verigate/logs/c.log; seq "
     "6000000 | cmp - .verigate/logs/d.log");
  EXPECT_THAT(ok("tail -c 300 .verigate/junit.xml"), HasSubstr("\n5999999\n6000000\n"));
  EXPECT_EQ(record().checks[0].log,
            receipts::parse_digest(ok("sha256sum < .verigate/logs/c.log").substr(0, 64)));
}

TEST_P(Output, TheReportFitsTheSchemaWhateverAChecksPrints) {
  const char* schema = std::getenv("VERIGATE_JUNIT_XSD");
  if (schema == nullptr)
    GTEST_SKIP() << "set VERIGATE_JUNIT_XSD to the xUnit plugin's junit-10.xsd";
  write("../junit.xsd", read_file(schema));
  std::string bytes =
      "]]></system-out>&amp;\xEF\xBF\xBE\xEF\xBF\xBF\xED\xA0\x80\xF4\x90\x80\x80\xC0\x80";
  for (int pair = 0; pair < 65536; ++pair)
    bytes += {static_cast<char>(pair / 256), static_cast<char>(pair)};
  write("bytes", bytes);
  matrix(R"(checks:
  pass: cat bytes
  fail: cat bytes; false
  error: [missing]
  slow: {run: sleep 200, timeout: 100ms}
  change: touch $'<\1\xff"&'
  skipped: 'true'
)");
  EXPECT_EQ(sh("verigate run").status, 3);
  ok("xmllint --noout --schema ../junit.xsd .verigate/junit.xml");
}

}  // namespace
}  // namespace verigate::testing
