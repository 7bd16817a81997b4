#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {
namespace {

Check test_check(const std::string& config) {
  const std::string flag = " --junit-path=.test-reports/deno.xml";
  const Words task = captures(config, R"re("test"\s*:\s*"((?:[^"\\]|\\.)*)")re");
  if (task.empty() || contains(task[0], "--watch"))
    return reporting_test("deno test --allow-all" + flag, "deno.xml");
  if (matches(task[0], "deno test[^&|;]*") && !contains(task[0], "--junit-path| -- "))
    return reporting_test("deno task test" + flag, "deno.xml");
  return {"test", "deno task test"};
}

}  // namespace

Proposal deno(const ProjectFolder& folder, const Options& /*options*/) {
  const Words files = folder.those_present({"deno.json", "deno.jsonc"});
  // Beside a package's own scripts, the file only serves to publish it.
  if (files.empty() || folder.says("package.json", R"("test"\s*:)")) return {};
  const std::string config = folder.text(files[0]);
  const std::string tasks = automation(folder) + config;
  const bool has_tests = !folder.own(R"((?:.*[/_.])?test\.[cm]?[jt]sx?)").empty();
  // Imports by URL are in no manifest, so only loading the tests finds them.
  const std::string install = has_tests ? "deno install && deno test --no-run" : "deno install";
  Proposal found = {.kinds = {"Deno"},
                    .prepare = {install},
                    .steps = {{"deno", install, folder.those_present({files[0], "deps.ts"})}},
                    .covers = {"Deno"}};
  if (is_committed(folder, "deno.lock"))
    found.steps[0].inputs.emplace_back("deno.lock");
  else
    found.ignore.emplace_back("/deno.lock");
  if (folder.has("package.json") || contains(config, "nodeModulesDir")) {
    found.ignore.emplace_back("/node_modules/");
    found.dependencies = found.steps[0].outputs = {"node_modules"};
  }
  if (contains(tasks, R"(deno fmt|"fmt"\s*:\s*\{)")) {
    found.checks.push_back({"format", "deno fmt --check", "deno fmt"});
    found.pragmas = {"deno-fmt-ignore-file"};
  }
  if (contains(tasks, R"(deno lint|"lint"\s*:\s*\{)"))
    found.checks.push_back({"lint", "deno lint", "deno lint --fix"});
  if (has_tests) found.checks.push_back(test_check(config));
  if (contains(config, "--coverage")) found.ignore.emplace_back("/coverage/");
  return found;
}

}  // namespace verigate::runner::detect
