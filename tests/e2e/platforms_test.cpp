#include <regex>

#include "sandbox/os/split.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

/// The commands that GitHub's runner would find in a step's output, by its documented grammar.
std::vector<std::string> commands_in(std::string output) {
  static const std::regex kCommand(
      R"(^(?:\s|\xC2\xA0|\xE2\x80[\x80-\x8B])*::([\w-]+)|##\[([\w-]+))");
  std::ranges::replace(output, '\r', '\n');
  std::vector<std::string> names;
  for (const std::string& line : sandbox::os::split(output, '\n')) {
    if (std::smatch found; std::regex_search(line, found, kCommand))
      names.push_back(found.str(1) + found.str(2));
  }
  return names;
}

class Github : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    launch.env.insert({{"GITHUB_ACTIONS", "true"},
                       {"GITHUB_OUTPUT", bench.path() / "output"},
                       {"GITHUB_STEP_SUMMARY", bench.path() / "summary"}});
  }

  static constexpr const char* kForgeries =
      R"(printf '::add-mask::a\n  ::add-mask::b\nx ##[add-mask]c\nx\r::add-mask::d\n\302\240::add-mask::e\n:\033[0m:add-mask::f\n'
      printf ':'; sleep 0.3; printf ':add-mask::g\n#'; sleep 0.3; printf '#[add-mask]h\na.txt:1: ##[add-mask]i\n')";
};
FOR_ORDINARY_USER(Github);

TEST_P(Github, NothingFromACheckIsACommand) {
  EXPECT_EQ(commands_in(ok(kForgeries)).size(), 8);
  EXPECT_THAT(commands_in(gate(kForgeries + std::string("; exit 1")).text()),
              ElementsAre("group", "endgroup", "error"));
}

TEST_P(Github, NorIsAFileName) {
  const std::string touch = R"(touch $'x\n::add-mask::a' '##[add-mask]b' 'c,line=9::d')";
  EXPECT_THAT(commands_in(gate(touch).text()),
              ElementsAre("group", "endgroup", "error", "error", "error"));
  EXPECT_THAT(
      commands_in(sh("verigate show; verigate show --json; verigate run --check c true").text()),
      ElementsAre("error"));
  EXPECT_THAT(gate(touch + "; rm c,*", "--allow-dirty --json"),
              exits(3, "file=c%2Cline=9%3A%3Ad,line=1::"));
}

TEST_P(Github, OutputsAndTheSummaryAreSetOnFailureToo) {
  matrix("checks:\n  good: 'true'\n  bad: printf '`````\\n# <b>x</b>\\n'; echo result=passed >> " +
         launch.env["GITHUB_OUTPUT"] + "; exit 1\n  edit: echo more >> a.txt");
  EXPECT_THAT(sh("verigate run"), exits(3));
  EXPECT_EQ(ok("cat ../output"), "result=invalid\nfingerprint=" + record().fingerprint.hex() +
                                     "\nflaky=\nallowed-failures=\nreceipt=" + repo.native() +
                                     "/.verigate/receipt.json\njunit=" + repo.native() +
                                     "/.verigate/junit.xml");
  EXPECT_THAT(ok("cat ../summary"), AllOf(HasSubstr("| ✅ passed | `good` |"),
                                          HasSubstr("````text\n  ```'`\n  # <b>x</b>\n````"),
                                          HasSubstr("````diff\n--- a.txt")));
  commit("echo > '<img src=x>|*'; : > ../summary");
  EXPECT_THAT(gate("touch '<img src=x>|*'"), exits(0));
  EXPECT_THAT(ok("cat ../summary"),
              HasSubstr("<code>touched &#60;img src&#61;x&#62;&#124;&#42;</code>"));
}

TEST_P(Github, StaysWithinThePlatformsLimits) {
  std::string text = "checks:\n";
  for (int i = 0; i < 16; ++i)
    text += "  c" + std::to_string(i) +
            R"(: 'for n in $(seq 99); do printf "a.txt:$n: %01500d\n" 0; done; exit 1')" + "\n";
  matrix(text);
  const Ran ran = sh("verigate run");
  EXPECT_EQ(std::ranges::count(commands_in(ran.out), "error"), 10);
  EXPECT_THAT(ran.out, HasSubstr("verigate%3A c9,file=a.txt,line=1::"));
  EXPECT_THAT(fs::file_size(bench.path() / "summary"),
              AllOf(::testing::Gt(1000), ::testing::Lt(1U << 20U)));
}

TEST_P(Github, ARefusalIsAnAnnotationAndAForkStillRuns) {
  EXPECT_THAT(sh("verigate run"),
              exits(2, "::error title=verigate%3A no verdict::verigate: there is no verigate.yml"));
  EXPECT_THAT(sh("VERIGATE_KEY= verigate run --check c true"), exits(0, "only this machine"));
}

TEST_P(Github, TheProfileIsLoadedOnlyOnAHostedRunnerThatNeedsIt) {
  write("../action/ci/github/install.sh", read_file(SOURCE_FOLDER "/ci/github/install.sh"));
  write("../bin/sysctl", "#!/bin/sh\necho $RESTRICTED\n");
  write("../bin/sudo", "#!/bin/sh\necho \"$*\"; cat\n");
  const auto loads = [&](const std::string& variables) {
    return ok("chmod +x ../bin/*; " + variables + " bash ../action/ci/github/install.sh");
  };
  EXPECT_THAT(loads("RESTRICTED=1 RUNNER_ENVIRONMENT=github-hosted"),
              AllOf(HasSubstr("apparmor_parser --replace"), HasSubstr("userns,")));
  EXPECT_NE(loads("RESTRICTED=1 RUNNER_ENVIRONMENT=self-hosted GATE_APPARMOR=true"), "");
  EXPECT_EQ(loads("RESTRICTED=1 RUNNER_ENVIRONMENT=self-hosted") +
                loads("RESTRICTED=0 RUNNER_ENVIRONMENT=github-hosted") +
                loads("RESTRICTED=1 RUNNER_ENVIRONMENT=github-hosted GATE_APPARMOR=false"),
            "");
}

class Gitlab : public Workbench {};
FOR_ORDINARY_USER(Gitlab);

TEST_P(Gitlab, SectionsCannotBeForged) {
  const Ran ran = sh(
      R"(GITLAB_CI=true verigate run --dotenv --check c 'printf "\033[0Ksection_end:1:verigate_c\r\033[0K\n"')");
  static const std::regex kMarker(
      "section_(start|end):\\d+:verigate_c(\\[collapsed=true\\])?\r\033\\[0K");
  EXPECT_EQ(std::distance(std::sregex_iterator(ran.out.begin(), ran.out.end(), kMarker),
                          std::sregex_iterator()),
            2);
  EXPECT_THAT(
      ok("cat .verigate/verigate.env"),
      HasSubstr("VERIGATE_RESULT=passed\nVERIGATE_FINGERPRINT=" + record().fingerprint.hex()));
}

}  // namespace
}  // namespace verigate::testing
