#include "tests/support/clients.hpp"

#include <gmock/gmock.h>

#include "tests/support/team.hpp"

namespace verigate::testing {
namespace {

class Clients : public ClientBench {
 protected:
  [[nodiscard]] Ran gitlab(const std::string& pipeline) const {
    write(".gitlab-ci.yml", pipeline);
    commit(
        "cp ../source/ci/gitlab/verigate.yml template.yml; printf 'build/\\n.gitlab-ci-local' > "
        ".gitignore; rm "
        "-rf .verigate .gitlab-ci-local/{builds,artifacts}");
    return sh(
        "PATH=" BUILD_FOLDER
        "/tools/bin:$PATH gitlab-ci-local --shell-isolation --no-color --variable VERIGATE_KEY=" +
        std::string(32, 'k'));
  }
};
FOR_THIS_USER(Clients);

TEST_P(Clients, GitlabRunsTheTemplateAndKeepsTheEvidence) {
  REQUIRE_PROGRAM("gitlab-ci-local");
  matrix("checks: {good: 'true', bad: 'false', soft: {run: 'false', allow-failure: true}}");
  const std::string later =
      "later: {stage: deploy, when: always, script: ['echo got $VERIGATE_RESULT "
      "$VERIGATE_ALLOWED_FAILURES; test -s "
      "$VERIGATE_JUNIT']}\n";
  EXPECT_THAT(
      gitlab("include: [{local: template.yml, inputs: {checks: 'good,soft', quiet: true}}]\n" +
             later),
      AllOf(exits(0, "got passed soft"), Not(exits(0, "==> good"))));
  EXPECT_THAT(gitlab("include: [{local: template.yml}]\n" + later), exits(1, "got failed"));
  EXPECT_EQ(record().result, receipts::Result::kFailed);
}

TEST_P(Clients, GitlabShardsAndVerifies) {
  REQUIRE_PROGRAM("gitlab-ci-local");
  matrix("checks: {a: 'true', b: 'true', c: 'true'}");
  EXPECT_THAT(gitlab("include:\n- {local: template.yml, inputs: {shard: true}}\n- {local: "
                     "template.yml, inputs: {job: accept, mode: "
                     "verify, stage: deploy, matrix-from: HEAD}}\nverigate: {parallel: 2}\n"),
              AllOf(exits(0, "ACCEPTED  a, b, c"), exits(0, "2 of 3 checks passed")));
}

TEST_P(Clients, GitlabCarriesPassesThroughTheCacheOfEachShard) {
  REQUIRE_PROGRAM("gitlab-ci-local");
  matrix("checks: {a: {run: cat a.txt, inputs: a.txt}, b: {run: cat src/*, inputs: src}}");
  const std::string pipeline = R"(include:
- {local: template.yml, inputs: {shard: true, cache: true}}
- {local: template.yml, inputs: {job: accept, mode: verify, stage: deploy}}
verigate: {parallel: 2}
)";
  EXPECT_THAT(gitlab(pipeline), AllOf(exits(0, "ACCEPTED  a, b"), Not(exits(0, "carry"))));
  ok("echo more >> a.txt; rm -r ~/.local/state");
  EXPECT_THAT(gitlab(pipeline), AllOf(exits(0, "'a.txt' changed"), exits(0, "carry  b"),
                                      exits(0, "ACCEPTED  a, b"), exits(0, "Carried: b")));
}

TEST_P(Clients, GitlabSetsUpAndDemandsACleanRun) {
  REQUIRE_PROGRAM("gitlab-ci-local");
  matrix(
      "setup: {s: {run: mkdir build && touch build/made, outputs: build}}\nchecks: {c: ls "
      "build/made}");
  EXPECT_THAT(gitlab(R"(include:
- {local: template.yml, inputs: {clean: true, setup: true, commit: HEAD}}
- {local: template.yml, inputs: {job: accept, mode: verify, stage: deploy, clean: true}}
)"),
              exits(0, "ACCEPTED"));
  EXPECT_EQ(record().source, "commit");
}

TEST_P(Clients, GitlabAcceptsASignOffOrSaysWhyItRuns) {
  REQUIRE_PROGRAM("gitlab-ci-local");
  write(".gitlab-ci.yml", R"(include: [{local: template.yml, inputs: {mode: auto, max-age: $AGE}}]
later: {stage: deploy, script: ['echo got $VERIGATE_RESULT by=${VERIGATE_SIGNER:-}. cases=$(grep -c "<testcase" $VERIGATE_JUNIT)']}
)");
  ok("cp ../source/ci/gitlab/verigate.yml template.yml; echo .gitlab-ci-local >> .gitignore");
  ok(kTeam);
  const auto job = [&](const std::string& variables) {
    return sh(
        "cd ../ci; XDG_STATE_HOME=$BENCH/ci-state PATH=" BUILD_FOLDER
        "/tools/bin:$PATH gitlab-ci-local --shell-isolation --no-color $(printf ' --variable %s' " +
        variables + ")");
  };
  const std::string request =
      "CI_PIPELINE_SOURCE=merge_request_event CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main AGE=";
  const auto accepted =
      AllOf(exits(0, "got accepted by=laptop. cases=2"), exits(0, "Signed by laptop at"));
  ok(pull_request("signed", "git push -q origin change"));
  EXPECT_THAT(job(request + "1d"), accepted);
  for (const Doubt& doubt : kDoubts) {
    ok(pull_request(doubt.name, doubt.script));
    EXPECT_THAT(job(request + doubt.max_age),
                AllOf(exits(0, "got passed by=. cases=2"), exits(0, doubt.reason)))
        << doubt.name;
  }

  ok(std::string(kTeamwork) + "begin pushed; git push -q origin change:main; check_out main");
  EXPECT_THAT(job("AGE=1d CI_DEFAULT_BRANCH=main CI_COMMIT_BRANCH=main CI_COMMIT_BEFORE_SHA=" +
                  ok("git rev-parse start")),
              accepted);
}

TEST_P(Clients, GitlabIsOfferedTheTestsOnlyByTheJobThatRanThem) {
  write("../offered.py", R"(import os, re, sys, yaml
text = open('../source/ci/gitlab/verigate.yml').read().split('\n---\n')[1]
inputs = {'mode': sys.argv[1], 'out': 'out'}
job = yaml.safe_load(re.sub(r'\$\[\[ inputs.([\w-]+) ]]', lambda m: inputs.get(m[1], 'x'), text))['x']
os.environ.update(job['variables'])
print(*map(os.path.expandvars, job['artifacts']['reports']['junit']))
)");
  EXPECT_EQ(ok("/usr/bin/python3 ../offered.py run"), "out/junit.xml out/*/junit.xml");
  EXPECT_THAT(ok("/usr/bin/python3 ../offered.py verify"), Not(HasSubstr("out/junit.xml")));
}

TEST_P(Clients, JunitparserReadsTheReport) {
  if (sh("/usr/bin/python3 -c 'import junitparser'").status != 0)
    GTEST_SKIP() << "needs junitparser";
  matrix(R"(checks:
  own: {run: "mkdir build; echo '<testsuite><testcase name=\"t\"/></testsuite>' > build/r.xml", junit: build/r.xml}
  bad: printf '\0\377<'; false)");
  EXPECT_EQ(ok(R"(verigate run >&2 || /usr/bin/python3 -c "import junitparser as j
print(*[(c.name, len(c.result)) for s in j.JUnitXml.fromfile('.verigate/junit.xml') for c in s]) ")"),
            "('own', 0) ('bad', 1) ('t', 0)");
}

TEST_P(Clients, CosignAcceptsAnEd25519Receipt) {
  REQUIRE_PROGRAM("cosign");
  ok("verigate keygen --ed25519 > ../k.pem; verigate keygen --public --key-file ../k.pem > "
     "../k.pub; verigate run --key-file ../k.pem --check c true");
  const std::string cosign =
      "cosign verify-blob-attestation --key ../k.pub --signature .verigate/receipt.json "
      "--insecure-ignore-tlog --check-claims=false "
      "--new-bundle-format=false --type https://in-toto.io/attestation/test-result/v0.1 a.txt";
  EXPECT_THAT(sh(cosign), exits(0, "Verified OK"));
  EXPECT_THAT(
      sh("sed -i 's/\"payload\": \"ew/\"payload\": \"ex/' .verigate/receipt.json; " + cosign),
      exits(1));
}

TEST_P(Clients, PreCommitRunsTheHook) {
  REQUIRE_PROGRAM("pre-commit");
  matrix("checks: {c: grep -q one a.txt}");
  write(".pre-commit-config.yaml", "repos: [{repo: " + bench.path().native() +
                                       "/source, rev: " + ok("git -C ../source rev-parse HEAD") +
                                       ", hooks: [{id: verigate}, {id: verigate-staged}]}]");
  commit("pre-commit install");
  EXPECT_THAT(sh("echo broken > a.txt; git commit -qam x"),
              AllOf(exits(1, "1 of 1 check failed"), exits(1, "the index")));
}

}  // namespace
}  // namespace verigate::testing
