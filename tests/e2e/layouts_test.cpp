// Ways in which projects, their tools and their hosts are really laid out. Each passes bare.

#include "sandbox/backend.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Layouts : public Workbench {
 protected:
  static constexpr const char* kLandlock = "--sandbox landlock";

  void SetUp() override {
    if (sandbox::landlock_abi() == 0) GTEST_SKIP() << "needs Landlock";
    Workbench::SetUp();
  }

  /// The command prints this with no sandbox, and in each.
  void expect_everywhere(const std::string& command, const std::string& output) const {
    EXPECT_EQ(ok(command), output) << command;
    for (const char* flags : {"--sandbox namespaces", kLandlock})
      EXPECT_EQ(inside(command, flags), output) << flags << ": " << command;
  }

  void expect_hidden(const std::string& path) const {
    const std::string command = "attempt read " + (bench.path() / path).native();
    EXPECT_EQ(ok(command), "ok");
    EXPECT_EQ(inside(command), "ENOENT") << path;
    EXPECT_EQ(inside(command, kLandlock), "EACCES") << path;
  }

  void enter_linked_worktree(const std::string& path) {
    ok("git worktree add -q " + path);
    launch.cwd = (repo / path).lexically_normal();
  }

  /// Runs `command` on a host with namespaces of its own, once `changes` have been made there.
  [[nodiscard]] Ran on_host(const std::string& changes, const std::string& command) const {
    return sh("unshare -Urmnu bash -ec " + quote("ip link set lo up\n" + changes + "\n" + command));
  }
};
FOR_ORDINARY_USER(Layouts);

TEST_P(Layouts, AnEnvironmentFindsItsInterpreterWhereverBothAre) {
  write("../home/pythons/3.12/lib/os.py", "library\n");
  write("../home/pythons/3.12/bin/python3",
        "#!/bin/sh\ncat " + launch.env["HOME"] + "/pythons/3.12/lib/os.py\n");
  commit("chmod +x ~/pythons/3.12/bin/*; echo 'venv\n.tox' >> .gitignore");
  const auto make = [&](const std::string& folder) {
    ok("rm -rf venv .venv .tox build; mkdir -p " + folder + "/bin; cd " + folder +
       "; touch pyvenv.cfg; ln -s ~/pythons/3.12/bin/python3 bin/python");
  };
  make(".venv");
  ok("echo '*' > .venv/.gitignore");
  expect_everywhere(".venv/bin/python", "library");
  make(".tox/py312");
  expect_everywhere(".tox/py312/bin/python", "library");
  make("build/envs/dev");
  expect_everywhere("build/envs/dev/bin/python", "library");
  make("~/environments/project");
  ok("ln -s ~/environments/project venv");
  expect_everywhere("venv/bin/python", "library");
  ok("cp --remove-destination ~/pythons/3.12/bin/python3 venv/bin/python; echo home = "
     "~/pythons/3.12/bin > venv/pyvenv.cfg");
  expect_everywhere("venv/bin/python", "library");
}

TEST_P(Layouts, ALinkThatACheckPlantsShowsNothingElse) {
  for (const char* file : {"letters/bin/sh", "letters/a", "other/build/a", "v10/a"})
    write(std::string("../home/") + file, "");
  commit("chmod +x ~/letters/bin/sh; echo 'node_modules\n.venv\nbuild' > .gitignore");
  ok("ln -s ~/letters node_modules; ln -s ~/other/build .; mkdir -p .venv/bin src/node_modules; "
     "echo home = ~/letters/bin > .venv/pyvenv.cfg; ln -s ~/letters/bin/sh .venv/bin/python; "
     "echo storeDir: ~/v10 > src/node_modules/.modules.yaml");
  for (const char* file : {"home/letters/a", "home/other/build/a", "home/v10/a"})
    expect_hidden(file);
}

TEST_P(Layouts, APlantedEnvironmentShowsOnlyPythonsOwnFolders) {
  for (const char* file :
       {"project/pyvenv.cfg", "project/.env", "tools/bin/python3", "tools/notes"})
    write(std::string("../home/") + file, "");
  commit(
      "echo .venv >> .gitignore; ln -s ~/project .venv; echo home = ~/tools/bin > "
      ".venv/pyvenv.cfg");
  expect_everywhere("attempt read ~/tools/bin/python3", "ok");
  for (const char* file : {"home/project/.env", "home/tools/notes"}) expect_hidden(file);
}

TEST_P(Layouts, AWorktreeUsesTheMainCheckoutsDependenciesAndChangesNothingThere) {
  commit("echo 'node_modules\nvendor\n.worktrees' >> .gitignore");
  write("node_modules/.pnpm/lint", "modules\n");
  write("vendor/library", "vendor\n");
  enter_linked_worktree(".worktrees/topic");
  ok("ln -s ../../vendor .");
  expect_everywhere("cat ../../node_modules/.pnpm/lint vendor/library", "modules\nvendor");
  EXPECT_EQ(inside("attempt write vendor/new"), "ok");
  EXPECT_FALSE(fs::exists(repo / "vendor/new"));
  expect_hidden("repo/a.txt");
  // As under `npm run`.
  ok("mkdir ../../node_modules/.bin");
  launch.env["PATH"] += ":" + (repo / "node_modules/.bin").native();
  EXPECT_THAT(gate("cat ../../node_modules/.pnpm/lint", "--clean"), exits(1, "No such file"));
}

TEST_P(Layouts, ACacheInAMainCheckoutOutsideTheHomeTakesWrites) {
  EXPECT_THAT(on_host("mount -t tmpfs none /mnt; git clone -q . /mnt/main; cd /mnt/main; git "
                      "worktree add -q ../linked; cd ../linked",
                      "verigate run --check c 'mkdir ../main/.turbo; echo two > ../main/a.txt'; "
                      "cat ../main/a.txt; ls -A ../main | grep -c turbo || true"),
              AllOf(exits(0, "PASSED"), exits(0, "\none\n0\n")));
}

TEST_P(Layouts, ToolsKeepTheirTrustAndDataWhenVariablesMoveTheFolders) {
  for (const char* file :
       {".local/state/mise/trusted", "state/mise/trusted", ".local/share/uv/python/a",
        "data/uv/tools/a", "state/other/history", ".local/state/other/history"})
    write(std::string("../home/") + file, std::string(file) + "\n");
  const std::string trust = "cat ${XDG_STATE_HOME:-~/.local/state}/mise/trusted";
  expect_everywhere(trust, ".local/state/mise/trusted");
  launch.env["XDG_STATE_HOME"] = launch.env["HOME"] + "/state";
  launch.env["XDG_DATA_HOME"] = launch.env["HOME"] + "/data";
  expect_everywhere(trust + " ~/.local/share/uv/python/a $XDG_DATA_HOME/uv/tools/a",
                    "state/mise/trusted\n.local/share/uv/python/a\ndata/uv/tools/a");
  expect_hidden("home/state/other/history");
  expect_hidden("home/.local/state/other/history");
}

TEST_P(Layouts, ACacheWithALockOrAnIndexIsWarmAndTakesNewEntries) {
  write("../home/.cache/tool/index.db", "old\n");
  write("../home/.cache/tool/archive/one/file", "warm\n");
  write("../home/.cache/tool/archive/ab/file", "");
  write("../home/.cache/tool/db/file", "");
  write("../home/.cache/tool/secret.db", "fake\n");
  matrix("deny-read: ~/.cache/tool/secret.db\nchecks: {c: x}");
  const std::string use =
      "cd ~/.cache/tool; : >> .lock; echo new >> index.db; mkdir archive/two; cat index.db "
      "{archive/one,archive/ab,db}/file";
  for (const char* flags : {"", kLandlock}) {
    EXPECT_EQ(inside(use, flags), "old\nnew\nwarm");
    EXPECT_NE(inside("attempt read ~/.cache/tool/secret.db", flags), "ok");
  }
  EXPECT_EQ(ok(use), "old\nnew\nwarm");
}

TEST_P(Layouts, WhatLandlockCannotTakeGetsAHintThatWorks) {
  write("../home/.cache/tool/deep/file", "");
  write("../fixed/deep/file", "");
  const std::string command = "echo x > ~/.cache/tool/deep/file";
  EXPECT_THAT(gate(command, kLandlock), exits(1, "List '~/.cache/tool' under 'writable'"));
  EXPECT_THAT(gate("echo 'attempt to write a readonly database'; false", kLandlock),
              exits(1, "'~/.cache', under 'writable'"));
  matrix("writable: ~/.cache/tool\nchecks: {c: x}");
  EXPECT_THAT(gate(command, kLandlock), exits(0));
  const Scratch shared("/var/tmp");
  fs::permissions(shared.path(), fs::perms::all);
  const std::string fixed = "mkdir -p " + shared.path().native() + "/locks/global";
  EXPECT_THAT(gate(fixed, kLandlock),
              exits(1, "list '" + shared.path().native() + "' under 'writable'"));
  matrix("writable: " + shared.path().native() + "\nchecks: {c: x}");
  EXPECT_THAT(gate(fixed, kLandlock), exits(0));
}

TEST_P(Layouts, ACacheThatAToolsOwnSettingsHaveMoved) {
  write("../home/big/modules/a", "warm\n");
  ok("mkdir -p ~/big/build/00 ~/.config/go; printf 'GOCACHE=%s\\nGOMODCACHE=%s\\n' "
     "~/big/{build,modules} > ~/.config/go/env");
  expect_everywhere(
      "first=$GOCACHE; . ~/.config/go/env; mkdir -p ${first:-$GOCACHE}/00/$$; cat $GOMODCACHE/a",
      "warm");
}

TEST_P(Layouts, WhatLiesBehindALinkIsNamedInTheHint) {
  write("../library/index.js", "");
  commit(
      "echo node_modules >> .gitignore; mkdir -p node_modules ../tools; ln -s ../../library "
      "node_modules; ln -s /bin/true ../tools/run");
  const std::string load =
      "test -r node_modules/library/index.js && cat node_modules/library/index.js || { echo "
      "\"Cannot find module 'library'\"; false; }";
  ok(load + "; ../tools/run");
  for (const char* flags : {"", kLandlock})
    EXPECT_THAT(gate(load, flags), exits(1, "/library', which is hidden from checks"));
  EXPECT_THAT(gate("../tools/run"), exits(1, "/tools/run' is hidden"));
  matrix("readable: ../library\ndependencies: node_modules\nchecks: {c: x}");
  EXPECT_THAT(gate(load), exits(0));
  enter_linked_worktree("../linked");
  ok("ln -s ../repo/node_modules .");
  ok("rm node_modules/library; cp -R ../library node_modules");
  for (const std::string flags : {"", kLandlock})
    EXPECT_THAT(gate(load, flags + " --clean"),
                exits(1, "in another worktree, which a clean run cannot see"));
}

TEST_P(Layouts, GitLfsInALinkedWorktree) {
  REQUIRE_PROGRAM("git-lfs");
  commit("git lfs install --skip-repo; git lfs track '*.bin'; echo data > model.bin");
  enter_linked_worktree("../linked");
  expect_everywhere("git hash-object model.bin", ok("git rev-parse HEAD:model.bin"));
  const std::string add = "date +%N | git hash-object --stdin --path new.bin";
  EXPECT_THAT(gate(add, kLandlock), exits(1, ".git/lfs' under 'writable'"));
  matrix("writable: [../repo/.git/lfs, ../repo/.git/hooks]\nchecks: {c: x}");
  EXPECT_THAT(inside(add + "; attempt write ../repo/.git/hooks/a", kLandlock),
              ::testing::EndsWith("\nEACCES"));
}

TEST_P(Layouts, TheMachineKeepsItsNameAndAnswersToIt) {
  write("../hosts", "127.0.0.1 localhost\n198.51.100.7 build-7.example build-7\n");
  write("../serve.py", R"(import socket
for host in socket.gethostname(), "":
    server = socket.create_server((host, 0))
    socket.create_connection((socket.gethostname(), server.getsockname()[1]))
print(socket.getfqdn()))");
  commit("mv ../serve.py .");
  EXPECT_EQ(
      on_host(
          "hostname build-7; ip address add 198.51.100.7 dev lo; mount --bind ../hosts /etc/hosts",
          "python3 serve.py; for sandbox in namespaces landlock; do verigate exec --sandbox "
          "$sandbox -- python3 serve.py; done")
          .out,
      "build-7.example\nbuild-7.example\nbuild-7.example\n");
}

TEST_P(Layouts, RootServesOnALowPort) {
  write("../serve", "attempt sockets 'open s tcp' 'bind s 127.0.0.1:80' | xargs");
  const Ran ran = on_host("",
                          "sh ../serve; verigate exec -- sh < ../serve; cat "
                          "/proc/sys/net/ipv4/ip_unprivileged_port_start; "
                          "verigate run --sandbox landlock --check c \"$(cat ../serve); false\"");
  EXPECT_THAT(ran.out, ::testing::StartsWith("ok\nok\n1024\n"));
  EXPECT_THAT(ran, exits(1, "a port below 1024"));
}

TEST_P(Layouts, AServerOnEveryAddressIsNotOnAnotherOfTheLoopbackDevice) {
  write("../ask", R"(rm -f ../done
    $1 attempt sockets 'open s tcp6' 'bind s :::0' 'listen s' 'open a tcp' 'connect a 127.0.0.1:=s' \
      'open b tcp6' 'connect b ::1:=s' 'port s' 'await ../done' |
      { read -r port; attempt sockets 'open c tcp' "connect c 198.51.100.7:$port" | xargs; touch ../done; cat; })");
  EXPECT_EQ(on_host("ip address add 198.51.100.7 dev lo",
                    "bash ../ask; bash ../ask 'verigate exec --sandbox landlock --'")
                .out,
            "ok\nok\nconnect:ECONNREFUSED ok\nok\n");
}

TEST_P(Layouts, SettingsThatLiveInRunAndAUserWhoIsInNoFile) {
  // systemd's module knows root without any file.
  const std::string changes =
      R"(mkdir ../etc; cp -RL /etc/{hosts,ld.so.cache} ../etc; touch ../etc/{passwd,group}
    printf '%s: files systemd\n' passwd group > ../etc/nsswitch.conf; ln -s ../run/dns/resolv.conf ../etc
    mount --bind ../etc /etc; mount -t tmpfs none /run; mkdir /run/dns; echo nameserver | tee /run/dns/{resolv.conf,other} > /dev/null)";
  const std::string look = "'cat /etc/resolv.conf; attempt read /run/dns/other'";
  const Ran ran =
      on_host(changes,
              "getent passwd 0 >&2 || exit 77; for sandbox in namespaces landlock; do verigate "
              "exec --sandbox $sandbox -- sh -c " +
                  look + "; done; verigate exec -- cut -d: -f1,3 /etc/passwd /etc/group");
  if (ran.status == 77) GTEST_SKIP() << "needs libnss-systemd";
  EXPECT_EQ(ran.out, "nameserver\nENOENT\nnameserver\nEACCES\nroot:0\nroot:0\n") << ran;
}

}  // namespace
}  // namespace verigate::testing
