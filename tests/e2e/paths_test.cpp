#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Paths : public Workbench {
 protected:
  void settings(const std::string& text) const { matrix(text + "\nchecks: {c: 'true'}"); }
  /// Whether a command shows the fake secret, which it must do outside the gate.
  [[nodiscard]] bool leaks(const std::string& command) const {
    EXPECT_THAT(sh(command).text(), HasSubstr("hunter2")) << command;
    return inside("{ " + command + "; } 2>&1 | rev || true").find("2retnuh") != std::string::npos;
  }
};
FOR_BOTH_USERS(Paths);

TEST_P(Paths, DenyReadOutranksDenyWriteOutranksWritable) {
  ok("mkdir -p ~/d/{w,r,n/w}; touch ~/d/{w,r,n/w}/f");
  settings(
      "writable: [~/d, ~/d/r/w, ~/d/n/w, ~/new/cache]\ndeny-write: [~/d/r, ~/d/n]\ndeny-read: "
      "~/d/n");
  const std::string seen = inside(
      "cd; for d in d/w d/r d/r/w d/n/w new/cache; do echo $(attempt read $d/f; attempt write "
      "$d/g); done");
  EXPECT_EQ(seen, "ok ok\nok EROFS\nENOENT EROFS\nEACCES EACCES\nENOENT ok");
  EXPECT_EQ(ok("cd; find . -name g | sort | xargs"), "./d/w/g ./new/cache/g");
}

TEST_P(Paths, SettingsBelongToOneCheckAndAreBound) {
  write("../home/data", "");
  matrix("checks:\n  a: {run: attempt read ~/data, readable: ~/data}\n  b: attempt read ~/data");
  EXPECT_EQ(ok("verigate run >&2; cat .verigate/logs/{a,b}.log"), "ok\nENOENT");
  EXPECT_EQ(record().checks[0].paths.at("~/data"), "read-only");
  EXPECT_THAT(record().checks[1].paths, IsEmpty());
  EXPECT_THAT(
      sh("sed 's/, readable.*}/}/' verigate.yml > ../other.yml; verigate verify -f ../other.yml"),
      exits(1, "another matrix"));
}

TEST_P(Paths, WildcardsMatchWhatEarlierChecksMade) {
  matrix(
      "checks:\n  a: mkdir build; touch build/{.a,b}.db build/c\n"
      "  b: {run: 'for f in .a.db b.db c; do attempt read build/$f; done', deny-read: "
      "'build/*.db'}");
  for (const std::string mode : {"isolated", "in-place"}) {
    EXPECT_EQ(ok("verigate run --workspace " + mode + " >&2; cat .verigate/logs/b.log"),
              "EACCES\nEACCES\nok");
  }
}

TEST_P(Paths, CreatingAProtectedPathFailsTheCheck) {
  settings("deny-write: [build/config, a.txt]");
  EXPECT_EQ(inside("attempt write a.txt"), "EROFS");
  EXPECT_THAT(gate("mkdir build; touch build/config"), exits(1, "created 'build/config'"));
  EXPECT_EQ(record().checks[0].reason, receipts::Reason::kProtectedPathCreated);
}

TEST_P(Paths, GrantsThatWouldUndoTheSandboxAreRefused) {
  commit("mkdir ~/.ssh ~/c; ln -s ~/.ssh cache; ln -s ../.ssh ~/c/link");
  for (const char* setting : {"writable: /", "writable: /proc/sys", "writable: cache",
                              "readable: cache/.", "writable: [~/c, ~/c/link]", "deny-read: ..",
                              "deny-read: '**/x'", "writable: $HOME/x", "writable: ~/*"}) {
    settings(setting);
    EXPECT_THAT(sh("verigate run"), exits(2, "verigate.yml:1:")) << setting;
  }
}

TEST_P(Paths, NoGrantReachesTheKeyOrGitsState) {
  ok("verigate run --check c true; verigate keygen > ~/ci.key");
  settings(
      "writable: ['~', ~/.local/state/verigate, .git/hooks]\nreadable: [~/ci.key, "
      "~/.local/state/verigate/key]");
  EXPECT_EQ(
      inside("touch .git/hooks/pre-push; cat ~/ci.key; attempt read ~/.local/state/verigate/key",
             "--key-file ~/ci.key"),
      "ENOENT");
  EXPECT_EQ(ok("ls .git/hooks"), "");
}

TEST_P(Paths, CredentialsStayHiddenEvenInAReadableHome) {
  const std::vector<std::string> files = {".ssh/id_ed25519",
                                          ".aws/credentials",
                                          ".config/gcloud/credentials.db",
                                          ".gnupg/key",
                                          ".docker/config.json",
                                          ".kube/config",
                                          ".npmrc",
                                          ".pypirc",
                                          ".cargo/credentials.toml",
                                          ".m2/settings-security.xml",
                                          ".netrc",
                                          ".git-credentials"};
  for (const std::string& file : files) write("../home/" + file, "hunter2");
  write("../home/.m2/settings.xml",
        "<settings><servers><server><password>hunter2</password></server></servers></settings>");
  write("../home/.cargo/config.toml", "[registry]\ntoken = \"hunter2\"\n");
  EXPECT_FALSE(leaks("grep -r hunter ~"));
  settings("readable: '~'");
  EXPECT_FALSE(leaks("grep -r hunter ~"));
  EXPECT_EQ(inside("cat ~/.m2/settings.xml"), "<settings></settings>");
  settings("readable: ~/.npmrc");
  EXPECT_TRUE(leaks("cat ~/.npmrc"));
}

TEST_P(Paths, RootCannotReadShadowFilesOrHostKeys) {
  if (GetParam() != User::kRoot || !has_program("bwrap"))
    GTEST_SKIP() << "needs root and bubblewrap";
  ok("mkdir -p ../etc/ssh; echo hunter2 | tee ../etc/{shadow,gshadow,ssh/ssh_host_rsa_key}; cp -a "
     "/etc/{passwd,alternatives} ../etc");
  const std::string host = "bwrap --dev-bind / / --bind ../etc /etc ";
  const std::string look = "cat /etc/*shadow /etc/ssh/* | wc -l";
  EXPECT_EQ(ok(host + "sh -c " + quote(look)), "3");
  EXPECT_EQ(ok(host + "verigate exec -- sh -c " + quote(look)), "0");
}

TEST_P(Paths, TheJobTokenIsGoneAndGitStillWorks) {
  launch.env["RUNNER_TEMP"] = bench.path() / "temp";
  launch.env["GITHUB_ENV"] = bench.path() / "temp/set_env";
  write("../temp/set_env", "");
  write("../temp/git-credentials.config",
        "[http \"https://example.org/\"]\n\textraheader = AUTHORIZATION: basic hunter2\n");
  ok(R"(git remote add origin https://gitlab-ci-token:hunter2@example.org/a.git
        git config http.https://example.org/.extraheader 'AUTHORIZATION: basic hunter2'
        git config includeIf.gitdir:$PWD/.git.path $RUNNER_TEMP/git-credentials.config
        git config --global url.https://hunter2@example.org/.insteadOf git@example.org:)");
  EXPECT_FALSE(leaks("git config --list; cat .git/config ~/.gitconfig $BENCH/temp/* ../temp/*"));
  EXPECT_EQ(inside("git status --short; git remote get-url origin; git config a.b c; echo X=1 >> "
                   "../temp/set_env"),
            "https://example.org/a.git");
  EXPECT_EQ(ok("cat $GITHUB_ENV; grep -c hunter2 .git/config"), "2");
}

TEST_P(Paths, IgnoredSecretsInTheWorkspaceAreHidden) {
  commit(
      "printf '.env*\\n*.pem\\nprivate/\\nnode_modules/\\n' >> .gitignore; echo hunter2 > "
      "test.pem; git add -f test.pem");
  for (const char* file : {".env", "src/.env.local", "a.pem", "private/deep/b.key",
                           "private/id_rsa", "build/credentials.json", "node_modules/x/roots.pem"})
    write(file, "hunter2\n");
  const std::string before = ok("find . -path ./.git -prune -o -print | sort");
  const std::string search =
      "grep -rl --exclude-dir=.git hunter2 . | sort | xargs; git status --porcelain";
  for (const std::string mode : {"in-place", "isolated", "read-only"}) {
    EXPECT_EQ(inside(search, "--workspace " + mode), "./node_modules/x/roots.pem ./test.pem");
  }
  EXPECT_EQ(ok("rm -r .verigate; find . -path ./.git -prune -o -print | sort"), before);
  settings("readable: [.env, private]");
  EXPECT_EQ(inside("cat .env private/id_rsa src/.env.local"), "hunter2\nhunter2");
}

TEST_P(Paths, AProtectedPathsFolderCannotBeMovedInSharedMemoryEither) {
  const std::string move = "mv build/conf build/moved";
  const Ran ran = sh(
      R"(d=$(mktemp -d -p /dev/shm); trap 'rm -rf $d' EXIT; git clone -q . $d; cd $d; mkdir -p build/conf; echo fake > build/conf/s
    echo "{deny-read: build/conf/s, checks: {a: '! )" +
      move + "', b: '! " + move + R"(', c: '! cat build/*/s'}}" > verigate.yml
    verigate run --allow-dirty; cat build/*/s; )" +
      move);
  EXPECT_THAT(ran, exits(0, "resource busy"));
}

}  // namespace
}  // namespace verigate::testing
