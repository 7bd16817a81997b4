#pragma once

#include "tests/support/workbench.hpp"

namespace verigate::testing {

/// A workbench with this machine's toolchains, of which those in a home appear in the bench's.
class ExampleBench : public Workbench {
 protected:
  void SetUp() override;

  /// Commits a copy of the example and goes there. Returns why it cannot run here, if it cannot.
  [[nodiscard]] std::string enter(const std::string& example);
};

}  // namespace verigate::testing

#define ENTER_EXAMPLE(name) \
  if (const std::string lack = enter(name); !lack.empty()) GTEST_SKIP() << "needs " << lack
