#include <algorithm>

#include "receipts/text.hpp"
#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {

Proposal dotnet(const ProjectFolder& folder, const Options& /*options*/) {
  constexpr const char* kProject = R"([^/]*\.[cf]sproj)";
  const auto is_test = [&](const std::string& file) {
    return folder.says(file,
                       R"((?i)Microsoft\.NET\.Test\.Sdk|xunit|nunit|mstest|IsTestProject>true)") ||
           contains(file, R"(Tests?\.[cf]sproj$)");
  };
  const Words solutions = folder.sources(R"([^/]*\.slnx?)");
  Words projects = folder.sources(kProject);
  // With no solution, a test project builds the others that it refers to.
  if (solutions.empty() && folder.below().empty() && folder.own(R"(.*\.slnx?)").empty()) {
    Words tests = folder.own(std::string("(?:[^/]+/){1,2}") + kProject);
    std::erase_if(tests, [&](const std::string& file) { return !is_test(file); });
    if (!tests.empty()) projects = tests;
  }
  // Of several solutions, the longer names are those of parts and variants.
  if (!solutions.empty()) projects = {*std::ranges::min_element(solutions, {}, &std::string::size)};
  if (projects.empty()) return {};

  const auto for_each = [&](const std::string& verb, const std::string& flags) {
    Words commands;
    for (const std::string& file : projects)
      commands.push_back(line_of({"dotnet", verb, receipts::shell_word(file), flags}));
    return receipts::join(commands, " && ");
  };
  const std::string restore = for_each("restore", "");
  Proposal found = {.kinds = {".NET"},
                    .ignore = in_each_module(folder, kProject, {"bin", "obj"}),
                    .prepare = {restore},
                    .dependencies = {"**/obj/project.assets.json", "**/obj/*.nuget.*"},
                    .steps = {{"dotnet",
                               restore,
                               {"*.csproj", "*.fsproj", "*.props", "*.sln", "*.slnx"},
                               {"obj"}}},
                    .covers = {".NET"}};
  if (contains(automation(folder), "dotnet format")) {
    found.checks.push_back({"format", for_each("format", "--no-restore --verify-no-changes"),
                            for_each("format", "--no-restore")});
  }
  found.checks.push_back({"build", for_each("build", "--no-restore")});
  // A solution may name projects outside its folder.
  if (std::ranges::any_of(folder.own(std::string("(?:.*/)?") + kProject), is_test) ||
      folder.any_says(solutions, R"(Tests?\.[cf]sproj)"))
    found.checks.push_back(
        {.name = "test", .command = for_each("test", "--no-build"), .needs = "build"});
  return found;
}

}  // namespace verigate::runner::detect
