#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

/// Runs one of this program's own tests, as on a host that forbids namespaces.
Ran without_namespaces(const std::string& variables) {
  Ran ran = shell(variables + " " + quote(fs::path(ATTEMPT_PROGRAM).replace_filename("without")) +
                  " userns,clone3 " + quote(fs::read_symlink("/proc/self/exe")) +
                  " --gtest_filter='As/Runs.UsageErrorsExitTwo/User'");
  // ctest would take the inner test's word for this one's, and a failure would then be a skip.
  for (std::size_t at = 0; (at = ran.out.find("SKIPPED")) != std::string::npos;)
    ran.out.replace(at, 7, "skipped");
  return ran;
}

TEST(Skips, AHostWithoutNamespacesFailsUnlessThatIsAllowed) {
  EXPECT_THAT(without_namespaces(""), exits(1, "this host forbids user namespaces"));
  EXPECT_THAT(without_namespaces("VERIGATE_TEST_ALLOW_SKIP=1"), exits(0, "skipped ] 1 test"));
}

TEST(Skips, UnderAListASkipFailsUnlessItIsListedWithItsReason) {
  const Scratch scratch;
  const auto under = [&](const std::string& list) {
    write_file(scratch.path() / "list", list);
    return without_namespaces("VERIGATE_TEST_ALLOW_SKIP=1 VERIGATE_TEST_SKIPS=" +
                              quote(scratch.path() / "list"));
  };
  EXPECT_THAT(under("As/Runs.Usage*: this host forbids user namespaces\n"), exits(0));
  for (const std::string& list : {std::string("As/Runs.Usage*: needs root\n"),
                                  read_file(SOURCE_FOLDER "/tests/allowed-skips.txt")})
    EXPECT_THAT(under(list),
                AllOf(exits(1, "does not allow this skip"), Not(exits(1, "skipped ]"))));
}

}  // namespace
}  // namespace verigate::testing
