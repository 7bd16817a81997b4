#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

/// The lines that `hook install` prints are given to the real programs.
class HookManagers : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    launch.env["PATH"] += ":" BUILD_FOLDER "/tools/bin";
    matrix("checks: {c: grep -q one a.txt}\nsigners: {me: " +
           ok("verigate keygen --ed25519 --save") + "}");
    ok("git init -q --bare ../server; git remote add origin ../server; git checkout -qb bad; "
       "echo broken > a.txt; git commit -qam bad; git checkout -q main");
  }

  void add_advice(const std::string& hook, const std::string& file) const {
    ok("verigate hook install " + hook + " | sed '1,2d;/^Or pass/,$d' >> " + file);
  }

  void expect_both_gates() const {
    EXPECT_THAT(sh("echo broken > a.txt; git commit -qm x a.txt"), exits(1, "1 of 1 check failed"));
    ok("echo one more > a.txt; git add -A; git commit -qm x; git push -u origin main");
    ok("git init -q --bare ../fork; git push ../fork main; verigate verify -C ../fork --notes "
       "--commit main");
    EXPECT_THAT(sh("git push origin bad"), exits(1, "1 of 1 check failed"));
  }
};
FOR_THIS_USER(HookManagers);

TEST_P(HookManagers, Husky) {
  REQUIRE_PROGRAM("husky");
  ok("husky");
  for (const std::string hook : {"pre-commit", "pre-push"}) add_advice(hook, ".husky/" + hook);
  expect_both_gates();
}

TEST_P(HookManagers, Lefthook) {
  REQUIRE_PROGRAM("lefthook");
  ok(R"(touch lefthook.yml
        for hook in pre-commit pre-push; do
          verigate hook install $hook > ../advice; mkdir -p .lefthook/$hook
          sed '1,2d;/^Then/,$d' ../advice >> lefthook.yml; grep ^verigate ../advice > .lefthook/$hook/verigate.sh
        done
        lefthook install)");
  expect_both_gates();
}

TEST_P(HookManagers, PreCommit) {
  REQUIRE_PROGRAM("pre-commit");
  ok("echo repos: > .pre-commit-config.yaml");
  for (const char* hook : {"pre-commit", "pre-push"}) add_advice(hook, ".pre-commit-config.yaml");
  commit();
  ok("pre-commit install -t pre-commit -t pre-push");
  expect_both_gates();
}

}  // namespace
}  // namespace verigate::testing
