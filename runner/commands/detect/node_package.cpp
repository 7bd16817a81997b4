#include "runner/commands/detect/node_package.hpp"

#include <algorithm>

#include <Poco/String.h>
#include <re2/re2.h>

#include "receipts/json.hpp"
#include "receipts/text.hpp"

namespace verigate::runner::detect {
namespace {

using receipts::Json;

/// The members of an object that are text.
std::map<std::string, std::string> texts_in(const Json* object) {
  std::map<std::string, std::string> texts;
  const auto* members = object == nullptr ? nullptr : std::get_if<Json::Object>(&object->value());
  if (members == nullptr) return texts;
  for (const auto& [key, value] : *members) {
    if (const auto* text = std::get_if<std::string>(&value.value())) texts[key] = *text;
  }
  return texts;
}

std::string pattern_of_glob(const std::string& glob) {
  std::string pattern = RE2::QuoteMeta(glob);
  Poco::replaceInPlace(pattern, R"(\*\*)", ".*");
  return Poco::replace(pattern, R"(\*)", "[^/]*");
}

Words member_globs(const ProjectFolder& folder) {
  const std::string lists =
      line_of(captures(folder.text("pnpm-workspace.yaml"),
                       R"((?m)^packages:(.*(?:\n(?:[\s#-].*)?)*))")) +
      line_of(captures(folder.text("package.json"),
                       R"("workspaces"\s*:\s*(?:\{[^}]*"packages"\s*:\s*)?\[([^\]]*))")) +
      line_of(captures(folder.text("lerna.json"), R"("packages"\s*:\s*\[([^\]]*))"));
  return captures(lists, R"((?:#.*|(!?[\w@.*][\w@.*/-]*)))");
}

bool is_member(const std::string& folder, const Words& globs) {
  bool is_named = false;
  for (std::string glob : globs) {
    const bool excludes = glob.starts_with('!');
    RE2::Replace(&glob, R"(^!?(?:\./)?)", "");
    const std::string pattern = pattern_of_glob(plain_path(glob));
    if (excludes && (matches(folder, pattern) || matches(plain_path(folder), pattern)))
      return false;
    is_named = is_named || (!excludes && matches(plain_path(folder), pattern));
  }
  return is_named;
}

bool is_modern_yarn(const ProjectFolder& folder) {
  return folder.says("yarn.lock", "__metadata:") ||
         folder.says("package.json", R"("packageManager"\s*:\s*"yarn@[2-9])");
}

std::string exact_install(const ProjectFolder& folder, const std::string& tool, bool is_locked) {
  if (tool == "npm") return is_locked ? "npm ci" : "npm install --no-package-lock";
  if (tool == "yarn" && is_modern_yarn(folder)) {
    // .pnp.cjs names the cache by a relative path, which must hold wherever the checkout is.
    return line_of({"YARN_ENABLE_GLOBAL_CACHE=false yarn install", is_locked ? "--immutable" : ""});
  }
  const std::string frozen = is_locked ? "--frozen-lockfile" : "";
  // pnpm cannot link from the home into a sandbox's workspace, and would make a store there.
  if (tool == "pnpm")
    return line_of({"CI=true pnpm install", frozen, "--store-dir ~/.local/share/pnpm/store"});
  return line_of({tool, "install", frozen});
}

Words lockfiles_of(const std::string& tool) {
  if (tool == "npm") return {"package-lock.json", "npm-shrinkwrap.json"};
  if (tool == "bun") return {"bun.lock", "bun.lockb"};
  return {tool == "pnpm" ? "pnpm-lock.yaml" : "yarn.lock"};
}

}  // namespace

std::string Package::script(const std::string& script_name) const {
  return scripts.contains(script_name) ? scripts.at(script_name) : "";
}

std::string Package::reach(const std::string& script_name) const {
  Words reached = {script_name};
  std::string text;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const std::string own =
        line_of({script("pre" + reached[i]), script(reached[i]), script("post" + reached[i])});
    text += own + "\n";
    Words called = captures(own, R"(\b(?:npm|pnpm|yarn|bun)[ :](?:run )?(?:-\S+ )*([\w:*.-]+))");
    for (const std::string& list : captures(own, R"(\b(?:run-[sp]|npm-run-all2?) ([^&|;]*))"))
      append(called, captures(list, R"(([\w:*.-]+))"));
    for (const std::string& glob : called) {
      for (const auto& [other, unused] : scripts) {
        if (other == glob || (glob.ends_with('*') && matches(other, pattern_of_glob(glob))))
          append(reached, {other});
      }
    }
  }
  return text;
}

Package read_package(const ProjectFolder& workspace, const std::string& folder) {
  Package package = {.folder = folder};
  try {
    std::string text = workspace.text(folder + "package.json");
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    const Json json = Json::parse(text);
    package.name = texts_in(&json)["name"];
    package.scripts = texts_in(json.find("scripts"));
    for (const char* key : {"dependencies", "devDependencies"}) {
      for (const auto& [name, version] : texts_in(json.find(key)))
        package.dependencies.push_back(name);
    }
  } catch (const receipts::Malformed&) {
    return {.folder = folder};
  }
  return package;
}

std::vector<Package> workspace_members(const ProjectFolder& folder) {
  const Words globs = member_globs(folder);
  std::vector<Package> left;
  for (const std::string& inner : folder.folders_with(R"(package\.json)")) {
    if (!inner.empty() && is_member(inner, globs)) left.push_back(read_package(folder, inner));
  }
  std::vector<Package> ordered;
  while (!left.empty()) {
    auto next = std::ranges::find_if(left, [&](const Package& package) {
      return std::ranges::none_of(
          left, [&](const Package& other) { return holds(package.dependencies, other.name); });
    });
    // In a cycle, any order is as good.
    if (next == left.end()) next = left.begin();
    ordered.push_back(std::move(*next));
    left.erase(next);
  }
  return ordered;
}

std::string package_manager(const ProjectFolder& folder) {
  const Words named =
      captures(folder.text("package.json"), R"("packageManager"\s*:\s*"(npm|pnpm|yarn|bun)@)");
  if (!named.empty()) return named[0];
  for (const char* tool : {"pnpm", "yarn", "bun", "npm"}) {
    if (!folder.those_present(lockfiles_of(tool)).empty()) return tool;
  }
  if (folder.has("pnpm-workspace.yaml")) return "pnpm";
  return folder.says("package.json", R"("test"\s*:\s*"bun )") ? "bun" : "npm";
}

void add_node_install(const ProjectFolder& folder, Proposal& found) {
  const std::string tool = package_manager(folder);
  Words locks = lockfiles_of(tool);
  std::erase_if(locks, [&](const std::string& name) { return !is_committed(folder, name); });
  Step step = {.name = tool,
               .command = exact_install(folder, tool, !locks.empty()),
               .inputs = folder.those_present({"package.json", "pnpm-workspace.yaml", ".npmrc",
                                               ".yarnrc", ".yarnrc.yml", "patches"}),
               .outputs = {"node_modules"}};
  append(step.inputs, locks);
  add_mentioned(folder, R"re("(?:(?:pre|post)?install|prepare)"\s*:\s*"((?:[^"\\]|\\.)*)")re",
                step.inputs);
  add_mentioned(folder, R"re(:\s*"file:([^"]+\.t(?:ar\.)?gz)")re", step.inputs);
  // It would install git hooks, which no step may.
  if (folder.says("package.json", R"re("(?:prepare|postinstall)"\s*:.*\bhusky\b)re"))
    step.command.insert(0, "HUSKY=0 ");
  found.dependencies = {"node_modules"};
  if (tool == "yarn" && is_modern_yarn(folder)) {
    for (const std::string path : {".pnp.cjs", ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged",
                                   ".yarn/install-state.gz"}) {
      step.outputs.push_back(path);
      found.ignore.push_back("/" + path);
      found.dependencies.push_back("/" + path);
    }
  }
  found.steps = {step};
  if (locks.empty() && tool != "npm") add_lockfile(folder, lockfiles_of(tool)[0], found);
  if (locks.empty() && tool == "npm") found.ignore.emplace_back("/package-lock.json");
  if (!folder.has("node_modules") && !folder.has(".pnp.cjs"))
    found.prepare = {tool + (tool == "npm" && !locks.empty() ? " ci" : " install")};
}

Words node_outputs(const ProjectFolder& workspace, const Package& package) {
  static const std::vector<std::pair<const char*, Words>> kByTool = {
      {R"(\b(?:vite build|tsup|tsdown|unbuild|ng build|nest build|astro|parcel|webpack|nx|vue-cli))",
       {"dist/"}},
      {R"(\b(?:react-scripts|craco|docusaurus|remix|react-router) build)", {"build/"}},
      {R"(\bnext )", {".next/", "next-env.d.ts"}},
      {R"(\bnux[ti] )", {".nuxt/", ".output/"}},
      {R"(\bsvelte-(?:kit|check))", {".svelte-kit/"}},
      {R"(\bastro )", {".astro/"}},
      {R"(\bng )", {".angular/"}},
      {R"(--coverage|\bc8 |\bnyc )", {"coverage/"}},
      {R"(\bnyc )", {".nyc_output/"}},
      {R"(\beslint .*--cache)", {".eslintcache"}}};
  const ProjectFolder folder = workspace.inner(package.folder);
  std::string commands;
  for (const auto& [name, text] : package.scripts) commands += text + "\n";
  std::string settings;
  for (const std::string& file :
       folder.sources(R"(tsconfig[^/]*\.json|(?:jest|vitest?)\.config\.\w+)"))
    settings += folder.text(file);
  Words outputs = {"node_modules/"};
  for (const auto& [tool, written] : kByTool) {
    if (contains(commands, tool)) append(outputs, written);
  }
  if (contains(settings + folder.text("package.json"), R"(collectCoverage"?\s*:\s*true)"))
    append(outputs, {"coverage/"});
  Words named = captures(settings, R"re((?m)^[^/\n]*outDir"?\s*:\s*["'](?:\./)?(\.?\w[\w-]*))re");
  if (!package.script("build").empty()) {
    append(named,
           captures(package.reach("build"), R"((?:--out-?[dD]ir|\s-d)[ =](?:\./)?(\w[\w-]*))"));
    append(named, captures(folder.text("package.json"), R"((?:["\s=]|\./)(dist)[/"\s])"));
    append(named,
           captures(folder.text("package.json"), R"re(["\s=](?:\./)?(build|lib|out|esm?|cjs)/)re"));
  }
  for (const std::string& name : named) append(outputs, {name + "/"});
  Words patterns;
  for (const std::string& output : outputs) {
    // Under these other names, a folder that is there holds sources.
    if (matches(output, "dist/|coverage/") || folder.inner(output).sources(".*").empty())
      patterns.push_back(receipts::join({"/", package.folder, output}, ""));
  }
  if (contains(settings, R"re("(?:incremental|composite)"\s*:\s*true)re") ||
      contains(commands, R"(tsc (?:-b|--build))"))
    patterns.emplace_back("*.tsbuildinfo");
  return patterns;
}

}  // namespace verigate::runner::detect
