#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Sync : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (IsSkipped()) return;
    matrix(
        "checks: {a: 'true', b: 'true', c: 'true', d: 'true', e: 'true', f: 'true', g: 'true', "
        "h: 'true'}");
    publish();
  }

  void publish() const {
    ok("git clone -q --bare . ../server; git remote add origin file://$BENCH/server");
  }
  void clone(const std::string& name, const std::string& flags = "") const {
    ok("git clone -q " + flags + " file://$BENCH/server ../" + name);
  }
  /// Attaches a receipt for that check, in that clone.
  void sign(const std::string& where, const std::string& check) const {
    ok("cd ../" + where + "; verigate run --only " + check + "; verigate attach");
  }
  [[nodiscard]] Ran covers(const std::string& where, const std::string& checks) const {
    return sh("verigate verify -C ../" + where + " --notes --only " + checks);
  }

  void expect_eight_at_once_to_lose_none() const {
    ok(R"(for n in a b c d e f g h; do
            git clone -q --depth=1 file://$BENCH/server ../$n; verigate run -C ../$n --only $n
          done
          for n in a b c d e f g h; do
            (verigate attach -C ../$n; verigate sync -C ../$n) & started="${started:-} $!"
          done
          for one in $started; do wait $one; done)");
    EXPECT_THAT(covers("server", "a,b,c,d,e,f,g,h"), exits(0));
    EXPECT_EQ(ok("git -C ../server notes --ref verigate show | wc -l"), "8");
    ok("verigate sync -C ../a; git -C ../a fsck --strict; git -C ../server fsck --strict");
    EXPECT_THAT(covers("a", "a,b,c,d,e,f,g,h"), exits(0));
    EXPECT_THAT(sh("verigate sync -C ../a"), exits(0, "nothing new to fetch, nothing new to send"));
  }
};
FOR_ORDINARY_USER(Sync);

TEST_P(Sync, EightShallowClonesAtOnceLoseNone) { expect_eight_at_once_to_lose_none(); }

TEST_P(Sync, NorDoTheyWithSha256) {
  ok("rm -rf .git ../server; git init -q --object-format=sha256; git add -A; git commit -qm x");
  publish();
  expect_eight_at_once_to_lose_none();
}

TEST_P(Sync, APushThatLosesARaceIsMergedAndMadeAgain) {
  clone("rival");
  sign("rival", "a");
  sign("repo", "b");
  ok(R"(git config remote.origin.receivepack "verigate sync -C $BENCH/rival >&2; git-receive-pack")");
  EXPECT_THAT(sh("verigate sync"), exits(0, "fetched new receipts, sent new receipts"));
  EXPECT_THAT(covers("server", "a,b"), exits(0));
}

TEST_P(Sync, MalformedNotesCostNoReceipt) {
  sign("repo", "a");
  clone("other");
  ok(R"(verigate sync; cd ../server
        { printf '\0\377\n{"payload":\n'; seq 1000; } > ../junk; junk=$(git hash-object -w ../junk)
        for object in HEAD HEAD^{tree}; do git notes --ref verigate add -f -C $junk $object; done
        tree=$({ git ls-tree refs/notes/verigate; printf "100644 blob $junk\tREADME\n160000 commit %040d\t%040d\n" 1 2; } | git mktree)
        git update-ref refs/notes/verigate $(git commit-tree -m x -p refs/notes/verigate $tree))");
  ok("verigate sync -C ../other");
  sign("other", "b");
  ok("verigate sync -C ../other; verigate sync");
  EXPECT_THAT(covers("server", "a,b"), exits(0));
  EXPECT_THAT(sh("cd ../server; git update-ref refs/notes/verigate $(git hash-object ../junk); cd "
                 "../repo; verigate sync"),
              exits(5, "is no commit"));
  EXPECT_THAT(covers("repo", "a,b"), exits(0));
}

TEST_P(Sync, NotesOfTheFirstReleaseAreKept) {
  // It wrote every note at the top of the tree, where one could end up beside a folder.
  sign("repo", "a");
  ok(R"(note=$(git notes --ref verigate list HEAD); git update-ref -d refs/notes/verigate
        verigate run --only b; verigate attach
        tree=$({ git ls-tree refs/notes/verigate; printf "100644 blob $note\t$(git rev-parse HEAD)\n"; } | git mktree)
        git update-ref refs/notes/verigate $(git commit-tree -m x $tree))");
  EXPECT_THAT(covers("repo", "a,b"), exits(0));
  sign("repo", "c");
  ok("verigate sync");
  EXPECT_EQ(ok("git -C ../server notes --ref verigate show | wc -l"), "3");
  EXPECT_EQ(ok("git ls-tree refs/notes/verigate | cut -d' ' -f2 | sort -u"), "tree");
}

TEST_P(Sync, AFailureIsClearAndKeepsWhatIsHere) {
  sign("repo", "a");
  const std::string before = ok("git for-each-ref");
  EXPECT_THAT(sh("GIT_SSH_COMMAND='echo Network is unreachable >&2; false' verigate sync "
                 "ssh://me:hunter2@example.invalid/x"),
              AllOf(exits(5, "cannot fetch from 'ssh://example.invalid/x': git says: Network is"),
                    Not(exits(5, "hunter2"))));
  EXPECT_EQ(ok("git for-each-ref"), before);
  EXPECT_THAT(sh("git config -f ../server/config receive.hideRefs refs/notes; verigate sync"),
              exits(5, "cannot push the receipts to 'origin'"));
  EXPECT_THAT(covers("repo", "a"), exits(0));
  EXPECT_THAT(sh("git remote remove origin; verigate sync"), exits(2, "has no remote"));
}

TEST_P(Sync, APartialCloneGetsTheNotesThatAPlainFetchLeftOut) {
  sign("repo", "a");
  ok("verigate sync; git -C ../server config uploadpack.allowFilter true");
  clone("other", "--filter=blob:none");
  ok("cd ../other; git fetch -q origin refs/notes/verigate:refs/notes/verigate; touch new; git add "
     "new; git commit -qm x");
  sign("other", "b");
  ok("verigate sync -C ../other; verigate verify -C ../other --notes --only a --commit HEAD~1");
  EXPECT_THAT(covers("other", "b"), exits(0));
}

TEST_P(Sync, GoesByTheUsersRemotesAndSparesTheRest) {
  clone("other",
        "--filter=blob:none -c remote.origin.uploadpack='git -c uploadpack.allowFilter "
        "upload-pack' -u 'git -c uploadpack.allowFilter upload-pack'");
  sign("other", "a");
  sign("repo", "b");
  ok(R"(verigate sync -C ../other; git tag -am x private; git config push.followTags true
        git remote rename origin up; git config remote.up.mirror true
        git config --add remote.up.fetch '+refs/notes/*:refs/notes/*'; git config fetch.prune true
        printf '#!/bin/sh\nexit 1' | install /dev/stdin .git/hooks/pre-push
        verigate sync -C src; test ! -e .git/FETCH_HEAD; verigate sync -C ../other)");
  for (const char* where : {"repo", "server", "other"})
    EXPECT_THAT(covers(where, "a,b"), exits(0)) << where;
  EXPECT_EQ(ok("git -C ../server tag; git for-each-ref refs/verigate refs/remotes"), "");

  ok(R"(for copy in one two; do
          git clone -q --bare . ../$copy; git config --add remote.up.pushurl $BENCH/$copy
        done)");
  sign("other", "c");
  sign("repo", "d");
  ok("verigate sync -C ../other $BENCH/two; mv ../one ../away");
  EXPECT_THAT(sh("verigate sync"), exits(5, "/one'"));
  ok("verigate sync $BENCH/server; mv ../away ../one; verigate sync");
  for (const char* where : {"one", "two"}) EXPECT_THAT(covers(where, "a,b,c,d"), exits(0)) << where;
}

}  // namespace
}  // namespace verigate::testing
