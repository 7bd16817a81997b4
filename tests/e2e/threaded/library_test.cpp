#include <future>

#include "sandbox/sandbox.hpp"
#include "tests/support/listener.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

using Kind = sandbox::Outcome::Kind;

class Library : public Workbench {};
FOR_THIS_USER(Library);

TEST_P(Library, OverridesHoldForOneCall) {
  const sandbox::Sandbox box(repo);
  std::string output;
  std::string errors;
  const sandbox::Outcome outcome =
      box.run_shell("echo $A ${PWD##*/}; cat ../a.txt",
                    {.cwd = "src",
                     .env = {{"A", "set"}},
                     .adjust =
                         [&](sandbox::Policy& policy) {
                           deny_reading(policy, repo / "a.txt", sandbox::Access::kDenied);
                         },
                     .on_output = [&](std::string_view text) { output += text; },
                     .on_errors = [&](std::string_view text) { errors += text; }});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(output, "set src\n");
  EXPECT_THAT(errors, HasSubstr("Permission denied"));
  EXPECT_TRUE(box.run({"cat", "a.txt"}).succeeded());
  EXPECT_EQ(box.run({}).kind, Kind::kNotStarted);
  EXPECT_FALSE(sandbox::inspect_host().namespaces_fault);
}

TEST_P(Library, ThreadsRunAndCancelIndependently) {
  const sandbox::Sandbox box(repo);
  std::vector<std::future<Kind>> results(12);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = std::async(std::launch::async, [&box, i] {
      const std::stop_source stop;
      return box
          .run_shell(i % 2 == 0 ? "true" : "echo started; sleep 200",
                     {.on_output = [&](std::string_view) { stop.request_stop(); },
                      .stop = stop.get_token()})
          .kind;
    });
  }
  for (std::size_t i = 0; i < results.size(); ++i)
    EXPECT_EQ(results[i].get(), i % 2 == 0 ? Kind::kExited : Kind::kCancelled);
}

TEST_P(Library, TheCallbackDecidesAndViolationsAreTyped) {
  const Listener first = listen_on_loopback(SOCK_STREAM);
  const Listener second = listen_on_loopback(SOCK_STREAM);
  sandbox::Policy policy = starting_policy(sandbox::Profile::kFiltered, repo);
  policy.hosts = {.private_ranges = {"127.0.0.1/32"},
                  .ask = [&](const std::string&, std::uint16_t port) {
                    return std::to_string(port) == first.address;
                  }};
  std::string output;
  const sandbox::Outcome outcome =
      sandbox::Sandbox(repo, policy)
          .run_shell("for port in " + first.address + " " + second.address + R"(; do
      exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'CONNECT 127.0.0.1:%s HTTP/1.1\r\n\r\n' $port >&3; head -c 13 <&3; done)",
                     {.on_output = [&](std::string_view text) { output += text; }});
  EXPECT_EQ(output, "HTTP/1.1 200 HTTP/1.1 403 ");
  EXPECT_THAT(outcome.allowed_hosts, ElementsAre("127.0.0.1:" + first.address));
  EXPECT_THAT(outcome.violations,
              ElementsAre(sandbox::Violation{sandbox::Violation::Kind::kHostNotAllowed,
                                             "127.0.0.1:" + second.address}));
}

TEST_P(Library, TheExampleBuildsAgainstTheInstalledPackage) {
  ok("cmake --install " BUILD_FOLDER " --component library --prefix ../prefix; cp -R " SOURCE_FOLDER
     "/examples/library ..\n"
     "cmake -S ../library -B ../built -DCMAKE_PREFIX_PATH=$BENCH/prefix; cmake --build ../built");
  EXPECT_THAT(sh("../built/confined 'chmod u+w a.txt; cat a.txt; attempt write /usr/x; exit 3'"),
              exits(3, "one\nEROFS"));
  EXPECT_THAT(sh("../built/confined 'kill -0 $$'"), exits(2, "needs approval"));
}

}  // namespace
}  // namespace verigate::testing
