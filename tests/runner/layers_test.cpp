#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

/// Runs the lint on a tree with one file, which has one include.
Ran lint(const std::string& file, const std::string& included) {
  const Scratch tree;
  write_file(tree.path() / file, "#include <vector>\n#include " + included + "\n");
  return shell("mkdir -p matrix sandbox receipts runner; " + quote(SOURCE_FOLDER "/ci/layers.sh"),
               {.cwd = tree.path()});
}

TEST(Layers, AnIncludeMayPointDownOrStayInItsFolder) {
  EXPECT_THAT(lint("runner/gate/a.cpp", R"("runner/gate/a.hpp")"), exits(0));
  EXPECT_THAT(lint("runner/gate/a.cpp", R"("runner/check/b.hpp")"), exits(0));
  EXPECT_THAT(lint("runner/base/a.cpp", R"("sandbox/os/fd.hpp")"), exits(0));
  EXPECT_THAT(lint("sandbox/native/a.cpp", R"("sandbox/policy.hpp")"), exits(0));
}

TEST(Layers, AnyOtherIncludeIsNamed) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"runner/check/a.hpp", R"("runner/gate/b.hpp")",
       "a.hpp:2: runner/check may not include runner/gate"},
      {"runner/check/a.hpp", "<runner/gate/b.hpp>", "may not include runner/gate"},
      {"runner/git/a.cpp", R"("runner/store/b.hpp")", "may not include runner/store"},
      {"sandbox/os/a.cpp", R"("runner/base/b.hpp")", "sandbox may not include runner/base"},
      {"matrix/a.cpp", R"("receipts/b.hpp")", "matrix may not include receipts"},
      {"receipts/a.cpp", R"("sandbox/b.hpp")", "receipts may not include sandbox"},
      {"runner/check/a.cpp", R"("../gate/b.hpp")", "not a path from the root"},
      {"runner/check/a.cpp", R"("runner/check/../gate/b.hpp")", "not a path from the root"},
      {"runner/cli/a.cpp", R"("tests/support/b.hpp")", "not a path from the root"},
      {"runner/new/a.cpp", "<map>", "in no layer"},
      {"runner/a.cpp", "<map>", "in no layer"}};
  for (const auto& [file, included, message] : cases)
    EXPECT_THAT(lint(file, included), exits(1, message)) << file << " " << included;
}

}  // namespace
}  // namespace verigate::testing
