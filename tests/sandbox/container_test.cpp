#include <gmock/gmock.h>

#include "sandbox/container/command_line.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsSupersetOf;
using ::testing::Not;
using ::testing::StartsWith;

const ContainerSpec kSpec = {.name = "verigate-1",
                             .user = {1000, 100},
                             .binds = {{"/w", "/w", true}, {"/w/.git", "/w/.git"}},
                             .scratch_bytes = 4096};

std::vector<std::string> words_for(Policy policy, Image image = {},
                                   const ContainerSpec& spec = kSpec) {
  image.id = "sha256:ab";
  image.env = {{"OF_THE_IMAGE", "value"}};
  policy.image = std::move(image);
  return container_words(policy, spec);
}

TEST(ContainerWords, AskForNothingButTheWorkspace) {
  const std::string scratch = ":rw,exec,nosuid,nodev,mode=1777,size=4096";
  EXPECT_EQ(words_for({}), (std::vector<std::string>{
                               "run",
                               "--rm",
                               "--name=verigate-1",
                               "--pull=never",
                               "--init=false",
                               "--no-healthcheck",
                               "--log-driver=none",
                               "--read-only",
                               "--cap-drop=ALL",
                               "--security-opt=no-new-privileges",
                               "--security-opt=label=disable",
                               "--ipc=private",
                               "--shm-size=4096",
                               "--workdir=/",
                               "--entrypoint=/dev/verigate/init",
                               "--user=1000:100",
                               "--userns=host",
                               "--network=none",
                               "--hostname=verigate",
                               "--sysctl=net.ipv4.ip_unprivileged_port_start=0",
                               "--pids-limit=4099",
                               "--tmpfs=/tmp" + scratch,
                               "--tmpfs=/var/tmp" + scratch,
                               "--tmpfs=/run" + scratch,
                               "--tmpfs=/home/verigate" + scratch,
                               R"(--mount=type=bind,"source=/w","target=/w")",
                               R"(--mount=type=bind,"source=/w/.git","target=/w/.git",readonly)",
                               "sha256:ab",
                               "serve"}));
}

TEST(ContainerWords, KeepTheUsersIdOnTheHostUnderEveryEngine) {
  EXPECT_THAT(words_for({}, {.podman = true}), IsSupersetOf({"--user=1000:100", "--userns=host"}));
  EXPECT_THAT(words_for({}, {.podman = true, .rootless = true}),
              IsSupersetOf({"--user=1000:100", "--userns=keep-id"}));
  EXPECT_THAT(words_for({}, {.rootless = true}), Contains("--user=0:0"));
  EXPECT_THAT(words_for({}, {.rootless = true}), Not(Contains(StartsWith("--userns"))));
}

TEST(ContainerWords, AddCapabilitiesOnlyWhereRootMustBecomeAnotherUser) {
  const auto adds = Contains(StartsWith("--cap-add"));
  EXPECT_THAT(words_for({.non_root = true}), Not(adds));
  EXPECT_THAT(words_for({}, {}, {.user = {0, 0}}), Not(adds));
  EXPECT_THAT(words_for({.non_root = true}, {}, {.user = {0, 0}}), Contains("--cap-add=SETUID"));
  EXPECT_THAT(words_for({.non_root = true}, {.rootless = true}), Contains("--cap-add=SETUID"));
}

TEST(ContainerWords, HaveTheNetworkAndTheLimits) {
  EXPECT_THAT(words_for({.network = Network::kFiltered, .servers = {{"db", 1}}}),
              Contains("--network=none"));
  EXPECT_THAT(words_for({.network = Network::kHost}), Contains("--network=host"));
  const Policy limited = {.limits = {.memory_bytes = 1U << 30U, .processes = 10}};
  EXPECT_THAT(words_for(limited),
              IsSupersetOf({"--memory=1073741824", "--memory-swap=1073741824", "--pids-limit=13"}));
  EXPECT_THAT(words_for(limited, {.rootless = true}), Not(Contains(StartsWith("--memory"))));
}

TEST(ContainerWords, LetNoFileNameBecomeAnOption) {
  EXPECT_THAT(
      words_for({}, {}, {.binds = {{R"(/a",source=/)", "/b,readonly=false"}}}),
      Contains(R"(--mount=type=bind,"source=/a"",source=/","target=/b,readonly=false",readonly)"));
  EXPECT_THAT(private_folders({{"/tmp", "/tmp"}, {"/run/a", "/run/a"}}),
              ElementsAre("/var/tmp", "/run", "/home/verigate"));
}

class ContainerLayout : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const char* name :
         {"w/.git/config", "w/a/b/.env", "outside/key", "copy/a/b/.env", "covers/.keep"})
      testing::write_file(top / name, "real");
  }

  /// Each as "TARGET<SOURCE", from `top`, with a '+' if it is writable.
  std::vector<std::string> laid_out(const Policy& policy) {
    std::vector<std::string> lines;
    for (const Bind& bind : lay_out(policy, covers)) {
      lines.push_back(bind.target.lexically_relative(top).native() + "<" +
                      bind.source.lexically_relative(top).native() + (bind.writable ? "+" : ""));
    }
    return lines;
  }

  testing::Scratch scratch;
  fs::path top = scratch.path();
  Covers covers{top / "covers"};
};

TEST_F(ContainerLayout, CoversWhatIsShownAndPinsTheFoldersAbove) {
  EXPECT_THAT(laid_out({.paths = {{top / "w", Access::kWritable},
                                  {top / "w/.git", Access::kThrowaway},
                                  {.path = top / "w/.git/config",
                                   .access = Access::kReplaced,
                                   .content = "clean"},
                                  {top / "w/a/b/.env", Access::kHidden},
                                  {top / "w/absent", Access::kHidden},
                                  {top / "outside/key", Access::kHidden}}}),
              ElementsAre("w<w+", "w/.git<w/.git", "w/.git/config<covers/1", "w/a<w/a+",
                          "w/a/b<w/a/b+", "w/a/b/.env<covers/2"));
  EXPECT_EQ(testing::read_file(top / "covers/1") + testing::read_file(top / "covers/2"), "clean");
}

TEST_F(ContainerLayout, NeverHasTheEngineFollowASymlink) {
  fs::create_symlink(top / "outside", top / "w/link");
  for (const Access access : {Access::kReadOnly, Access::kHidden})
    EXPECT_THAT(laid_out({.paths = {{top / "w", Access::kWritable}, {top / "w/link", access}}}),
                ElementsAre("w<w+"));
  EXPECT_THROW(laid_out({.paths = {{top / "w/link", Access::kWritable}}}), std::system_error);
  EXPECT_THROW(laid_out({.paths = {{top / "w/absent", Access::kReadOnly}}}), std::system_error);
}

TEST_F(ContainerLayout, ShowsACopyWithTheRealGitFolder) {
  EXPECT_THAT(laid_out({.paths = {{top / "w", Access::kWritable},
                                  {top / "w/.git", Access::kThrowaway},
                                  {top / "w/a", Access::kReadOnly}},
                        .view = View{View::Kind::kCopy, top / "w", top / "copy"}}),
              ElementsAre("w<copy+", "w/.git<w/.git", "w/a<copy/a"));
  EXPECT_TRUE(fs::is_directory(top / "copy/.git"));
}

}  // namespace
}  // namespace verigate::sandbox
