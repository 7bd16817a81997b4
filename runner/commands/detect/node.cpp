#include <algorithm>

#include "receipts/text.hpp"
#include "runner/commands/detect/node_scripts.hpp"

namespace verigate::runner::detect {
namespace {

/// A package, with the members of its workspace if it has one.
struct Workspace {
  ProjectFolder folder;
  std::string tool;
  Package top;
  std::vector<Package> members;
};

Words outputs_of(const Workspace& workspace) {
  Words patterns = node_outputs(workspace.folder, workspace.top);
  for (const Package& member : workspace.members)
    append(patterns, node_outputs(workspace.folder, member));
  if (workspace.folder.has("turbo.json")) patterns.emplace_back(".turbo/");
  if (workspace.folder.has("nx.json")) append(patterns, {"/.nx/", "/dist/", "/coverage/"});
  return patterns;
}

/// One command that runs each check's `command` or `fix` in that check's folder.
std::string in_each(const std::vector<Check>& checks, std::string Check::* command) {
  Words parts;
  for (const Check& check : checks) {
    if (!(check.*command).empty()) parts.push_back(in_folder(check.cwd, check.*command));
  }
  return receipts::join(parts, " && ");
}

/// The package manager's own way to run a script everywhere, which also finds later packages.
/// Empty if it would run something other than these checks, or in the wrong order.
std::string recursive_command(const Workspace& workspace, const std::vector<Check>& checks) {
  const std::string& job = checks[0].name;
  const auto with_script = std::ranges::count_if(
      workspace.members, [&](const Package& member) { return !member.script(job).empty(); });
  const auto as_usual = std::ranges::count(checks, workspace.tool + " run " + job, &Check::command);
  if (with_script != as_usual || as_usual != std::ssize(checks)) return "";
  if (workspace.tool == "pnpm") return "pnpm --recursive run " + job;
  return workspace.tool == "npm" && job != "build" ? "npm run " + job + " --workspaces --if-present"
                                                   : "";
}

std::vector<Check> member_checks(const Workspace& workspace, const std::string& job) {
  constexpr std::size_t kMostTestChecks = 8;
  std::vector<Check> checks;
  for (const Package& member : workspace.members) {
    if (auto check = script_check(workspace.folder, member, workspace.tool, job)) {
      check->cwd = member.folder;
      checks.push_back(*check);
    }
  }
  if (checks.size() <= (job == "test" ? kMostTestChecks : 1)) return checks;
  Check all = {job, recursive_command(workspace, checks), in_each(checks, &Check::fix)};
  if (all.command.empty()) all.command = in_each(checks, &Check::command);
  if (std::ranges::any_of(checks, [](const Check& check) { return !check.junit.empty(); }))
    all.junit = "**/.test-reports/*.xml";
  return {all};
}

/// For a tool that the package installs and configures, but has no script for.
std::optional<Check> configured_check(const Workspace& workspace, const std::string& job) {
  const ProjectFolder& folder = workspace.folder;
  const std::string run = run_installed(workspace.tool);
  const auto uses = [&](const std::string& package, const std::string& program,
                        const std::string& settings) {
    return holds(workspace.top.dependencies, package) && !folder.names("", settings).empty() &&
           !contains(workspace.top.reach("lint") + workspace.top.reach("test"), program);
  };
  if (job == "lint" && uses("@biomejs/biome", "biome", R"(biome\.jsonc?)"))
    return Check{job, run + " biome check .", run + " biome check --write ."};
  if (job == "lint" && uses("eslint", "eslint", R"(eslint\.config\.\w+)"))
    return Check{job, run + " eslint .", run + " eslint --fix ."};
  if (job != "format" || !uses("prettier", "prettier", R"(\.prettierrc.*|prettier\.config\.\w+)") ||
      folder.own(R"(.*\.(?:jsx?|tsx?|[mc]js))").empty())
    return std::nullopt;
  const std::string command = line_of(
      {for_own_files(folder, {"js", "jsx", "mjs", "cjs", "ts", "tsx"}, outputs_of(workspace)), run,
       "prettier"});
  return Check{job, command + " --check", command + " --write"};
}

/// Nx has its targets in project files, and a bare `nx test` runs only a default project.
std::optional<Check> nx_check(const Workspace& workspace, const std::string& job) {
  const ProjectFolder& folder = workspace.folder;
  if (!folder.has("nx.json") || !matches(workspace.top.script(job), "(?:nx " + job + ")?"))
    return std::nullopt;
  Words files = folder.own(R"((?:.*/)?project\.json)");
  files.emplace_back("nx.json");
  if (!folder.any_says(files, "\"" + job + "\"")) return std::nullopt;
  return Check{job, line_of({run_installed(workspace.tool), "nx run-many -t", job})};
}

/// In doubt false: it is better to run a member's tests twice than never.
bool tests_members(const Workspace& workspace, const Check& check) {
  const std::string commands = line_of({check.command + "\n", workspace.top.reach("test")});
  const std::string everywhere =
      R"((?:\b(?:turbo|nx|lerna|wireit|moon|rush|workspaces|recursive)\b| -(?:r|ws)\b| --filter\b))";
  // With no path, these two look in every folder.
  return contains(commands, everywhere + R"([^&;|\n]*\btest|\btest[^&;|\n]*)" + everywhere) ||
         contains(commands, R"((?m)\b(?:jest|vitest(?: run)?)(?: +-\S+)* *(?:$|&&))");
}

/// A result from a task runner's cache is not a task that ran on these files.
void turn_off_caches(const Workspace& workspace, Check& check) {
  std::string commands = check.command + "\n";
  for (const std::string& script : captures(check.command, R"(\brun ([\w:.-]+))")) {
    commands += workspace.top.reach(script);
    for (const Package& member : workspace.members) commands += member.reach(script);
  }
  if (contains(commands, R"(\bturbo\b)")) check.command.insert(0, "export TURBO_FORCE=true; ");
  if (contains(commands, R"(\bnx\b)"))
    check.command.insert(0, "export NX_DAEMON=false NX_SKIP_NX_CACHE=true; ");
}

std::vector<Check> checks_for(const Workspace& workspace, const std::string& job) {
  std::optional<Check> check = job == "format" ? std::nullopt : nx_check(workspace, job);
  if (!check) check = script_check(workspace.folder, workspace.top, workspace.tool, job);
  std::vector<Check> checks;
  if (!check || (job == "test" && !tests_members(workspace, *check)))
    checks = member_checks(workspace, job);
  if (!check && checks.empty()) check = configured_check(workspace, job);
  if (check) checks.insert(checks.begin(), *check);
  for (Check& each : checks) turn_off_caches(workspace, each);
  return checks;
}

}  // namespace

Proposal node(const ProjectFolder& folder, const Options& /*options*/) {
  if (!folder.has("package.json")) return {};
  const Workspace workspace = {folder, package_manager(folder), read_package(folder, ""),
                               workspace_members(folder)};
  Proposal found = {.kinds = {"Node.js"}};
  // Members see one another's types only once those are built.
  const Words jobs = workspace.members.empty()
                         ? Words{"format", "lint", "typecheck", "build", "test"}
                         : Words{"format", "build", "lint", "typecheck", "test"};
  for (const std::string& job : jobs) {
    const bool is_built = has_check(found, "build");
    for (Check& check : checks_for(workspace, job)) {
      if (is_built) check.needs = "build";
      found.checks.push_back(std::move(check));
    }
    if ((job == "format" || job == "lint") && !has_check(found, job) &&
        !workspace.top.script(job).empty())
      found.notes.push_back(receipts::join(
          {"The script '", job, "' seems to change files, so no check runs it."}, ""));
  }
  add_node_install(folder, found);
  append(found.ignore, outputs_of(workspace));
  if (folder.says("package.json", "prettier")) found.pragmas = {"prettier-ignore"};
  if (workspace.members.empty()) return found;
  found.covers = {"Node.js"};
  for (const std::string& inner : folder.folders_with(R"(package\.json)")) {
    const bool is_related = std::ranges::any_of(workspace.members, [&](const Package& member) {
      return member.folder.starts_with(inner) || inner.starts_with(member.folder);
    });
    if (!is_related) found.apart.push_back(inner);
  }
  return found;
}

}  // namespace verigate::runner::detect
