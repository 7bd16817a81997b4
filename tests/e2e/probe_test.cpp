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

}  // namespace
}  // namespace verigate::testing
