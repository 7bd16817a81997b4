#include "sandbox/probe.hpp"

#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

class Probe : public Workbench {};
FOR_THIS_USER(Probe);

TEST_P(Probe, NoticesASandboxThatConfinesNothing) {
  std::vector<std::string> held;
  for (const sandbox::Claim& claim : sandbox::probe(*sandbox::make_unconfined_backend())) {
    if (claim.holds) held.push_back(claim.name);
  }
  EXPECT_THAT(held, ElementsAre("workspace", "read-outside", "variables", "daemon"));
}

TEST_P(Probe, ALoopbackThatIsDownIsNoFaultOfTheSandbox) {
  EXPECT_THAT(sh("unshare -Urn verigate probe"),
              AllOf(exits(1, "untried A TCP listener"), exits(1, "ip link set lo up"),
                    Not(exits(1, "FAILED")), Not(exits(1, "Do not rely"))));
  EXPECT_THAT(sh("unshare -Urn sh -c 'ip link set lo up; verigate probe'"), exits(0));
}

}  // namespace
}  // namespace verigate::testing
