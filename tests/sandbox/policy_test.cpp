#include <gmock/gmock.h>

#include "matrix/values.hpp"
#include "sandbox/backends.hpp"
#include "sandbox/default_policy.hpp"
#include "sandbox/native/mount_plan.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/path_rules.hpp"
#include "sandbox/variables.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::sandbox {
namespace {

using ::testing::ElementsAre;
using ::testing::Key;
using Kind = init::MountStep::Kind;

std::vector<std::string> targets_below(const Policy& policy, const std::string& folder) {
  std::vector<std::string> targets;
  for (const init::MountStep& step : plan_mounts(policy)) {
    if (os::is_within(step.target, folder))
      targets.push_back((step.kind == Kind::kPin ? "pin " : "") + step.target);
  }
  return targets;
}

TEST(MountPlan, StartsWithAReadOnlyHost) {
  EXPECT_EQ(plan_base_mounts({}).front(), (init::MountStep{.target = "/", .source = "/"}));
}

TEST(MountPlan, PutsParentsFirstAndPinsThoseOfProtectedPaths) {
  const Policy policy = {.paths = {{"/t/w/a/b/.git", Access::kThrowaway},
                                   {"/t/w", Access::kWritable},
                                   {"/t", Access::kPrivate}}};
  EXPECT_THAT(targets_below(policy, "/t"),
              ElementsAre("pin /t/w/a", "pin /t/w/a/b", "/t", "/t/w", "/t/w/a/b/.git"));
}

TEST(DefaultPolicy, ShowsToolchainsButNotTheHome) {
  const testing::Scratch home;
  for (const char* file : {".cargo/credentials.toml", "tools/bin/x", "notes/x", "work/x"})
    testing::write_file(home.path() / file, "");
  const Policy policy = default_policy(home.path() / "work",
                                       {{"HOME", home.path()}, {"PATH", home.path() / "tools/bin"}},
                                       Network::kLoopbackOnly);
  EXPECT_EQ(access_of(policy, home.path() / "work/x"), Access::kWritable);
  EXPECT_EQ(access_of(policy, home.path() / "notes/x"), Access::kPrivate);
  EXPECT_EQ(access_of(policy, home.path() / ".cargo/bin"), Access::kThrowaway);
  EXPECT_EQ(access_of(policy, home.path() / ".cargo/credentials.toml"), Access::kHidden);
  EXPECT_NE(access_of(policy, home.path() / "tools/bin/x"), Access::kPrivate);
  EXPECT_EQ(access_of(policy, "/usr/bin"), Access::kReadOnly);
}

TEST(Environment, IsBuiltFromAnAllowlist) {
  const Environment host = {
      {"CI", ""}, {"LC_ALL", ""}, {"MINE", ""}, {"OTHER", ""}, {"SSH_AUTH_SOCK", ""}};
  EXPECT_THAT(allowlisted(host, {"MINE", "UNSET"}),
              ElementsAre(Key("CI"), Key("LC_ALL"), Key("MINE"), Key("PATH")));
}

TEST(Paths, ContainmentGoesByWholeNames) {
  EXPECT_TRUE(os::is_within("/a/b", "/a") && os::is_within("/a", "/a") && os::is_within("/a", "/"));
  EXPECT_FALSE(os::is_within("/ab", "/a") || os::is_within("/a", "/a/b") ||
               os::is_within("/a", ""));
}

TEST(Backends, EachRowMakesItsBackend) {
  for (const BackendKind& kind : backends()) {
    EXPECT_EQ(kind.make(0)->name(), kind.name);
    EXPECT_FALSE(kind.automatic && kind.make(0)->guarantees({}).empty()) << kind.name;
  }
}

TEST(Backends, EachThatAMatrixCanDemandHasARow) {
  for (const auto demand : {matrix::Backend::kNamespaces, matrix::Backend::kLandlock})
    EXPECT_EQ(std::ranges::count(backends(), name_of(demand), &BackendKind::name), 1);
}

}  // namespace
}  // namespace verigate::sandbox
