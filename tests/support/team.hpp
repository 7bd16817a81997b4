// A server, a signer's clone and a CI machine, for the tests of sign-off.

#pragma once

#include "tests/support/workbench.hpp"

namespace verigate::testing {

/// Makes the workbench's repository the clone of a signer called 'laptop', with the hook installed
/// and its main branch on $BENCH/server.
inline constexpr const char* kTeam = R"sh(
  git init -q --bare -b main ../server; git remote add origin file://$BENCH/server
  verigate keygen --ed25519 > ../other.pem
  printf 'checks: {a: grep -q one a.txt, b: "true"}\nsigners:\n  laptop: %s\n' \
    "$(verigate keygen --ed25519 --save)" > verigate.yml
  git add -A; git commit -qm signers; git push -qu origin main; git tag start
  verigate hook install pre-push)sh";

/// Shell functions that put a change on the server, and check it out at $BENCH/ci as a service
/// does.
inline constexpr const char* kTeamwork = R"sh(
  key_line() { verigate keygen --public --key-file "$1" | sed -n 2p; }
  begin() {
    git checkout -qfB change start; git push -qf --no-verify origin start:main change
    echo "$1" > "src/$1"; git add -A; git commit -qm "$1"
  }
  by_hand() { verigate run "$@"; verigate attach; verigate sync; git push -q --no-verify origin change; }
  on_main() {
    git checkout -q --detach start; sh -ec "$1"; git add -A; git commit -qm base
    git push -q --no-verify origin HEAD:main; git checkout -q change
  }
  check_out() {
    rm -rf $BENCH/ci; git init -q $BENCH/ci; git -C $BENCH/ci remote add origin file://$BENCH/server
    git -C $BENCH/ci fetch -q --depth=1 --no-tags --refmap= origin "$1:refs/remotes/job"; git -C $BENCH/ci checkout -q job
  }
  check_out_merge() {
    git checkout -q --detach origin/main; git merge -q --no-ff -m merge change
    git push -qf --no-verify origin HEAD:refs/pull/1/merge; git checkout -q change
    check_out refs/pull/1/merge
  }
)sh";

/// A pull request for which a job must run the checks.
struct Doubt {
  const char* name;
  const char* script;
  const char* reason;
  const char* max_age = "1d";
};

inline constexpr std::array kDoubts = {
    Doubt{"unsigned", "git push -q --no-verify origin change", "no receipt is attached"},
    Doubt{"added",
          R"sh(echo "  newcomer: $(key_line ../other.pem)" >> verigate.yml; git commit -qam me
                      VERIGATE_KEY=../other.pem git push -q origin change)sh",
          "its signer 'newcomer' is not listed in 'main'"},
    // The change has merged the base, so the tree is still the one that was signed.
    Doubt{"removed", R"sh(swap="sed -i 's|laptop: .*|other: $(key_line ../other.pem)|' verigate.yml"
                        on_main "$swap"; git merge -q origin/main -m m; by_hand --clean)sh",
          "not signed by any of the signers of 'main'"},
    Doubt{"moved", "git push -q origin change; on_main 'touch theirs'",
          "the base has moved, so the merged tree differs"},
    Doubt{"partial", "by_hand --clean --only a", "it is partial, with checks not covered: b"},
    Doubt{"unsandboxed", "by_hand --clean --sandbox none", "ran with no sandbox"},
    Doubt{"unclean", "by_hand", "not in a clean checkout"},
    Doubt{"old", "git push -q origin change; sleep 2", "too old", "1ms"}};

/// The script that opens a pull request with a change of that name.
inline std::string pull_request(const std::string& name, const std::string& script) {
  return std::string(kTeamwork) + "begin " + name + "\n" + script + "\ncheck_out_merge";
}

}  // namespace verigate::testing
