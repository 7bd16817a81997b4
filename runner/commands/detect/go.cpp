#include <algorithm>

#include "receipts/text.hpp"
#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {
namespace {

/// The folders of the modules that go.work uses, or else the folder itself.
Words modules_of(const ProjectFolder& folder) {
  if (!is_committed(folder, "go.work")) return {""};
  const Words used = captures(folder.text("go.work"), R"((?m)^\s*(?:use\s+)?"?(\.[^\s"]*))");
  Words modules = folder.folders_with(R"(go\.mod)");
  std::erase_if(modules, [&](const std::string& module) {
    return std::ranges::none_of(used, [&](const std::string& path) {
      return (fs::path(path) / "").lexically_normal() == (module.empty() ? "." : module);
    });
  });
  return modules;
}

/// Whether a file that matches is in one of the modules, and not in another one nested there.
bool modules_have(const ProjectFolder& folder, const Words& modules, const std::string& pattern) {
  const Words all = folder.folders_with(R"(go\.mod)");
  return std::ranges::any_of(folder.own(pattern), [&](const std::string& file) {
    std::string nearest;
    for (const std::string& module : all) {
      if (file.starts_with(module)) nearest = module;
    }
    return holds(modules, nearest);
  });
}

}  // namespace

Proposal go(const ProjectFolder& folder, const Options& /*options*/) {
  const bool is_workspace = is_committed(folder, "go.work");
  if (!folder.has("go.mod") && !is_workspace) return {};
  const Words modules = modules_of(folder);
  if (!modules_have(folder, modules, R"(.*\.go)")) return {};
  Proposal found = {.kinds = {"Go"}};
  if (!is_committed(folder, "vendor/modules.txt")) {
    found.prepare = {"go mod download"};
    found.steps = {{"go", "go mod download", {"go.mod", "go.sum"}}};
  }
  if (is_workspace) {
    found.covers = {"Go"};
    if (!found.steps.empty()) {
      found.steps[0].inputs = {"go.work", "**/go.mod", "**/go.sum"};
      add_lockfile(folder, "go.work.sum", found);
      // Go writes it only if the modules' own sums fall short.
      found.steps[0].outputs.clear();
    }
  }
  if (contains(automation(folder), R"(\b(?:gofmt|go fmt|gofumpt|goimports)\b)")) {
    const std::string files = for_own_files(folder, {"go"});
    // gofmt exits with 0 whatever it lists.
    found.checks.push_back({"format", files + " gofmt -l | (! grep .)", files + " gofmt -w"});
  }
  Words packages;
  for (const std::string& module : modules)
    packages.push_back(receipts::shell_word("./" + module + "..."));
  found.checks.push_back({"vet", "go vet " + line_of(packages)});
  // A cached result is not a test that ran on these files.
  if (modules_have(folder, modules, R"(.*_test\.go)"))
    found.checks.push_back({"test", "go test -count=1 " + line_of(packages)});
  return found;
}

}  // namespace verigate::runner::detect
