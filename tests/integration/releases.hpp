#pragma once

#include <unistd.h>

#include <optional>
#include <string>

#include "tests/support/workbench.hpp"

namespace verigate::testing {

/// Serves $BENCH/site on the loopback, with TLS if it is given a key and a certificate.
class ReleaseServer {
 public:
  explicit ReleaseServer(const fs::path& bench, const std::string& certificate = "")
      : process_("exec /usr/bin/python3 " SOURCE_FOLDER "/tests/integration/release_server.py " +
                     quote(bench / "site") + " " + certificate,
                 {}) {
    EXPECT_TRUE(eventually([&] { return requests().find('\n') != std::string::npos; }));
  }

  [[nodiscard]] std::string address() const { return requests().substr(0, requests().find('\n')); }
  [[nodiscard]] std::string requests() const { return process_.output_so_far(); }

 private:
  Process process_;
};

/// A workbench with no verigate on PATH, the project's files in $BENCH/source, and a release of
/// them, $VERSION. Its files are in $RELEASE, its program is $PROGRAM, and $RELEASES serves it.
class ReleaseBench : public Workbench {
 protected:
  void SetUp() override {
    Workbench::SetUp();
    if (IsSkipped()) return;
    server.emplace(bench.path());
    const std::string version = as_tester(SOURCE_FOLDER "/ci/version.sh | tr -d '\\n'");
    const std::string release = bench.path() / "site/owner/verigate/releases/download/v" += version;
    launch.env.insert({{"VERSION", version},
                       {"RELEASE", release},
                       {"PROGRAM", release + "/verigate-" + version + "-linux-" + ok("uname -m")},
                       {"RELEASES", server->address() + "/owner/verigate/releases"}});
    // A request that is meant for any other server ends at this one.
    for (const char* name : {"http_proxy", "https_proxy"}) launch.env[name] = server->address();
    launch.env["no_proxy"] = "127.0.0.1";
    as_tester(
        R"(mkdir -p "$RELEASE" ../source; mv ../bin/verigate "$PROGRAM"
      released=)" BUILD_FOLDER R"(/dist/${PROGRAM##*/}
      if [ -f "$released" ]; then cp --remove-destination "$released" "$PROGRAM"; fi
      (cd )" SOURCE_FOLDER
        R"( && cp -r $(ls | grep -xE 'action.yml|CMakeLists.txt|Makefile|install.sh|ci|cmake|matrix|receipts|runner|sandbox') "$BENCH/source")
      chown -R --reference=. ../site ../source)");
    publish();
  }

  void publish(const std::string& address = "$RELEASES") const {
    ok("cd ../source; VERIGATE_RELEASES=" + address +
       R"( ci/release/publishable.sh "$RELEASE" "$VERSION")");
  }

  /// Gives assignments that leave a script BusyBox's tools and these programs.
  /// `busybox` stands for its wget.
  [[nodiscard]] std::string only(const std::string& programs) const {
    const std::string folder = ok("programs=" + quote(programs) + R"sh(
      cd "$(mktemp -d -p "$BENCH")"
      for name in sh cat chmod cut find grep id mkdir mktemp mv readlink rm sed sha256sum sort tail tr uname; do
        ln -s "$(command -v busybox)" $name
      done
      for name in $programs; do ln -s "$(command -v $name)" $(basename ${name/busybox/wget}); done
      pwd)sh");
    // BusyBox and apt do not heed no_proxy.
    return "http_proxy= https_proxy= PATH=" + folder + " ";
  }

  /// Puts a `make` on PATH that leaves $BENCH/made and the released program, and compiles nothing.
  void fake_make() const {
    write("../bin/make", R"(#!/bin/sh
for word; do case $word in BUILD=*) build=${word#*=} ;; esac; done
echo "$*" >> "$BENCH/made"; mkdir -p "$build"; cp "$BENCH/built" "$build/verigate")");
    ok(R"(chmod +x ../bin/make; cp "$PROGRAM" ../built; chmod +x ../built)");
  }

  [[nodiscard]] bool was_built() const { return fs::exists(bench.path() / "made"); }

  std::optional<ReleaseServer> server;

 private:
  /// The test's user may be unable to reach the project's folders.
  std::string as_tester(const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    const Ran ran = shell(script, {.cwd = launch.cwd, .env = launch.env});
    EXPECT_THAT(ran, exits(0)) << script;
    return ran.out;
  }
};

/// Swaps the released program for one that leaves $BENCH/ran if it is ever started.
inline constexpr const char* kReplaceProgram =
    R"(printf '#!/bin/sh\n: > %s/ran; echo verigate %s\n' "$BENCH" "$VERSION" > "$PROGRAM"; )";

}  // namespace verigate::testing
