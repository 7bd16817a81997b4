#include "sandbox/backend.hpp"

#include <future>

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

using sandbox::Access;
using Kind = sandbox::Outcome::Kind;

/// The sandbox as a library, under policies with no private folders to hide behind.
class Backend : public Workbench {
 protected:
  sandbox::Outcome run(const sandbox::Policy& policy, const std::string& line,
                       std::string& output) const {
    return backend->run(policy, {.argv = {"sh", "-c", line}, .env = launch.env, .cwd = repo},
                        {.on_output = [&](std::string_view text) { output += text; }});
  }

  [[nodiscard]] std::string output_of(const sandbox::Policy& policy,
                                      const std::string& line) const {
    std::string output;
    EXPECT_TRUE(run(policy, line, output).succeeded()) << output;
    return output;
  }

  std::unique_ptr<sandbox::Backend> backend = sandbox::make_namespaces_backend();
};
FOR_THIS_USER(Backend);

TEST_P(Backend, LandlockStopsWhatAReadOnlyMountAllows) {
  if (!backend->guarantees({}).contains(sandbox::Guarantee::kLandlock))
    GTEST_SKIP() << "needs Landlock";
  EXPECT_EQ(ok("mkfifo fifo; attempt write fifo"), "ENXIO");
  EXPECT_EQ(output_of({}, "attempt write fifo; attempt write a.txt"), "EACCES\nEROFS\n");
}

TEST_P(Backend, EachAccessDoesWhatItSays) {
  ok("for d in w t r p h; do mkdir $d; echo old > $d/f; done");
  const sandbox::Policy policy = {.paths = {{repo, Access::kWritable},
                                            {repo / "t", Access::kThrowaway},
                                            {repo / "r", Access::kReadOnly},
                                            {repo / "p", Access::kPrivate},
                                            {repo / "h", Access::kHidden}}};
  EXPECT_EQ(
      output_of(policy,
                "for d in w t r p h; do echo $(attempt read $d/f; attempt write $d/new); done"),
      "ok ok\nok ok\nok EROFS\nENOENT ok\nENOENT EROFS\n");
  EXPECT_EQ(ok("ls ?/new"), "w/new");
}

TEST_P(Backend, AFailedSetUpIsNotAnExitCode) {
  ok("ln -s src link");
  for (const char* path : {"missing", "link"}) {
    std::string output;
    const sandbox::Outcome outcome =
        run({.paths = {{repo / path, Access::kWritable}}}, "echo ran", output);
    EXPECT_EQ(outcome.kind, Kind::kSetupFailed);
    EXPECT_THAT(outcome.detail, HasSubstr(path));
    EXPECT_EQ(output, "");
  }
}

TEST_P(Backend, ServesSeveralThreadsAtOnce) {
  std::vector<std::future<std::string>> results(8);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = std::async(std::launch::async,
                            [this, i] { return output_of({}, "printf " + std::to_string(i)); });
  }
  for (std::size_t i = 0; i < results.size(); ++i) EXPECT_EQ(results[i].get(), std::to_string(i));
}

}  // namespace
}  // namespace verigate::testing
