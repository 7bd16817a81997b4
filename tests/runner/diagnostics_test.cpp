#include "runner/check/diagnostics.hpp"

#include <gmock/gmock.h>

namespace verigate::runner {
namespace {

TEST(Diagnostics, AreFoundInTheFormsOfLintersThatTheOtherTestsDoNotRun) {
  const Locate locate = [](const std::string& name) {
    return name.ends_with("a.x") ? std::optional<std::string>("a.x") : std::nullopt;
  };
  const std::vector<std::pair<std::string, Diagnostic>> cases = {
      {"a.x(3,7): error TS2322: Wrong", {"a.x", 3, 7, false, "error TS2322: Wrong"}},
      {"a.x:3:7 - error TS2322: Wrong", {"a.x", 3, 7, false, "error TS2322: Wrong"}},
      {"a.x:3:1: F401 unused\nother.x:1: error: no", {"a.x", 3, 1, false, "F401 unused"}},
      {"F401 [*] unused\n --> a.x:3:8", {"a.x", 3, 8, false, "F401 [*] unused"}},
      {"a.x:3: warning: odd\na.x:4: note: here", {"a.x", 3, 0, true, "warning: odd"}},
      {"/w/a.x\n  3:7  error  Unused  no-unused-vars",
       {"a.x", 3, 7, false, "error  Unused  no-unused-vars"}},
      {"[ERROR] /w/a.x:[3,7] cannot find symbol", {"a.x", 3, 7, false, "cannot find symbol"}},
      {"CMake Error at a.x:3 (add):\n  Unknown", {"a.x", 3, 0, false, "  Unknown"}},
      {"thread 't' panicked at a.x:3:5:\nfalse", {"a.x", 3, 5, false, "false"}}};
  for (const auto& [log, expected] : cases)
    EXPECT_EQ(find_diagnostics(log, locate), std::vector{expected}) << log;
}

}  // namespace
}  // namespace verigate::runner
