#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {

Proposal bats(const ProjectFolder& folder, const Options& /*options*/) {
  Words folders;
  for (const std::string& file : folder.own(R"((?:(?:test|spec).*/)?[^/]*\.bats)")) {
    // Bats and its libraries are often copied in, with tests of their own.
    if (!contains(file, "(?:^|/)(?:bats(?:-[^/]*)?|test_helper|libs?|examples?)/"))
      append(folders, {receipts::shell_word(plain_path(place_of(file).first))});
  }
  if (folders.empty() || folder.says("package.json", R"("test"\s*:.*bats)")) return {};
  const Words own = folder.those_present({"node_modules/.bin/bats", "test/libs/bats/bin/bats",
                                          "tests/bats/bin/bats", "test/bats/bin/bats"});
  // Bats does not wait for the process that writes its report. The pipe does.
  const std::string command = line_of({own.empty() ? "bats" : own[0], "--report-formatter junit",
                                       "--output .test-reports", line_of(folders), "2>&1 | cat"});
  Proposal found = {.kinds = {"bats"}, .checks = {reporting_test(command, "report.xml")}};
  if (command.starts_with("node_modules")) found.dependencies = {"node_modules"};
  return found;
}

}  // namespace verigate::runner::detect
