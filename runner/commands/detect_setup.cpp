#include "runner/commands/detect_setup.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include <re2/re2.h>

#include "receipts/text.hpp"

namespace verigate::runner {
namespace {

using Folder = ProjectFolder;
using Step = std::optional<ProposedStep>;

std::vector<std::string> those_present(const Folder& folder, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) { return !folder.has(name); });
  return names;
}

/// Adds the files that the inputs name where `mention` matches, and those that these name in turn.
/// The pattern's group is text whose words are paths from the folder of the file that it is in.
void add_mentioned(const Folder& folder, const RE2& mention, std::vector<std::string>& inputs) {
  static const RE2 kPath(R"(([\w./-]*\w\.\w+|^[\w./-]*\w/?$))");
  constexpr std::size_t kMostInputs = 64;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string text = folder.text(inputs[i]);
    re2::StringPiece rest(text);
    for (re2::StringPiece words; RE2::FindAndConsume(&rest, mention, &words);) {
      for (std::string word; RE2::FindAndConsume(&words, kPath, &word);) {
        const std::string path = (fs::path(inputs[i]).parent_path() / word).lexically_normal();
        if (!path.starts_with("..") && !path.starts_with('/') &&
            !path.starts_with("node_modules/") && folder.has(path) &&
            std::ranges::count(inputs, path) == 0 && inputs.size() < kMostInputs)
          inputs.push_back(path);
      }
    }
  }
}

Step node(const Folder& folder, Proposal& part) {
  ProposedStep step = {
      .name = "npm",
      .command = "npm ci",
      .inputs = those_present(folder, {"package.json", "package-lock.json", "npm-shrinkwrap.json",
                                       "pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock",
                                       ".npmrc", ".yarnrc", ".yarnrc.yml", "patches"}),
      .outputs = {"node_modules"}};
  if (folder.says("yarn.lock", "__metadata:")) {
    step.name = "yarn";
    // .pnp.cjs names the cache by a relative path, which must hold wherever the checkout is.
    step.command = "YARN_ENABLE_GLOBAL_CACHE=false yarn install --immutable";
    for (const std::string path : {".pnp.cjs", ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged",
                                   ".yarn/install-state.gz"}) {
      step.outputs.push_back(path);
      part.ignore.push_back("/" + path);
    }
  } else if (folder.has("yarn.lock")) {
    step.name = "yarn";
    step.command = "yarn install --frozen-lockfile";
  } else if (folder.has("pnpm-lock.yaml")) {
    // It cannot link from the home into a sandbox's workspace, and would make a store there.
    step.name = "pnpm";
    step.command = "CI=true pnpm install --frozen-lockfile --store-dir ~/.local/share/pnpm/store";
  } else if (!folder.has("package-lock.json") && !folder.has("npm-shrinkwrap.json")) {
    step.command = "npm install --no-package-lock";
  }
  add_mentioned(
      folder,
      RE2(R"re("(?:(?:pre|post)?install|prepare)"\s*:\s*"((?:[^"\\]|\\.)*)")re", RE2::Latin1),
      step.inputs);
  add_mentioned(folder, RE2(R"re(:\s*"file:([^"]+\.t(?:ar\.)?gz)")re", RE2::Latin1), step.inputs);
  // It would install git hooks, which no step may.
  if (folder.says("package.json", R"re("(?:prepare|postinstall)"\s*:.*\bhusky\b)re"))
    step.command.insert(0, "HUSKY=0 ");
  return step;
}

/// What to give `pip install`. Empty if the project names no dependencies.
std::string pip_arguments(const Folder& folder, const std::vector<std::string>& requirements) {
  std::string arguments;
  for (const std::string& file : requirements) arguments += " -r " + receipts::shell_word(file);
  if (!folder.has("setup.py") &&
      !folder.says("pyproject.toml", R"((?m)^\[(?:project|build-system)\])"))
    return arguments;
  for (const std::string extra : {"test", "tests", "dev"}) {
    if (folder.says("pyproject.toml",
                    R"((?s)\[project\.optional-dependencies\](?:\n[^\[\n][^\n]*|\n)*\n)" + extra +
                        R"(\s*=)"))
      return arguments.append(" -e '.[").append(extra).append("]'");
  }
  return arguments + " -e .";
}

Step python(const Folder& folder, Proposal& part) {
  const std::set<std::string> lists =
      folder.names("", R"((?:(?:dev|test)[-_])?requirements(?:[-_](?:dev|tests?))?\.txt)");
  ProposedStep step = {
      .name = "uv",
      .command = "uv sync --locked",
      .inputs = those_present(
          folder, {"pyproject.toml", "uv.lock", ".python-version", "setup.py", "setup.cfg"}),
      .outputs = {".venv"}};
  std::string& test = part.checks.front().command;
  if (!folder.has("uv.lock")) {
    const std::string arguments = pip_arguments(folder, {lists.begin(), lists.end()});
    if (arguments.empty() && test.find("venv/") == std::string::npos) return std::nullopt;
    step.name = "pip";
    step.command = "python3 -m venv .venv";
    const std::string packages =
        arguments + (test.find("pytest") == std::string::npos ? "" : " pytest");
    if (!packages.empty()) step.command += " && .venv/bin/python -m pip install" + packages;
    step.inputs.insert(step.inputs.end(), lists.begin(), lists.end());
    add_mentioned(
        folder,
        RE2(R"((?m)^(?:-[rcf]|--(?:requirement|constraint|find-links)=?)[ \t]*(\S+))", RE2::Latin1),
        step.inputs);
  }
  RE2::Replace(&test, R"(^(?:PYTHONPATH=\. |\S*python3? -m ))", ".venv/bin/python -m ");
  part.ignore.insert(part.ignore.end(), {"/.venv/", "*.egg-info/"});
  return step;
}

Step cargo(const Folder& folder, Proposal& /*part*/) {
  if (!folder.has("Cargo.lock"))
    return ProposedStep{"cargo", "cargo fetch", {"Cargo.toml"}, {"Cargo.lock"}};
  return ProposedStep{"cargo", "cargo fetch --locked", {"Cargo.toml", "Cargo.lock"}};
}

Step go(const Folder& folder, Proposal& /*part*/) {
  if (folder.has("vendor/modules.txt")) return std::nullopt;
  return ProposedStep{"go", "go mod download", {"go.mod", "go.sum"}};
}

Step maven(const Folder& folder, Proposal& /*part*/) {
  // dependency:go-offline misses what Surefire fetches when it starts. This starts it with no test.
  return ProposedStep{"maven",
                      std::string(folder.has("mvnw") ? "./mvnw" : "mvn") +
                          " --batch-mode test -Dtest=*Test*#none -DfailIfNoTests=false "
                          "-Dsurefire.failIfNoSpecifiedTests=false",
                      those_present(folder, {"pom.xml", ".mvn"})};
}

Step gradle(const Folder& folder, Proposal& /*part*/) {
  // Gradle has no command to fetch everything, but does so in order to write checksums.
  return ProposedStep{
      "gradle",
      std::string(folder.has("gradlew") ? "./gradlew" : "gradle") +
          " --no-daemon --dry-run --write-verification-metadata sha256 check && rm -f "
          "gradle/verification-metadata.dryrun.xml && rmdir --ignore-fail-on-non-empty gradle",
      {"*.gradle", "*.gradle.kts", "*.lockfile", "*.versions.toml", "gradle-wrapper.properties"}};
}

Step bundler(const Folder& folder, Proposal& part) {
  if (!folder.has("Gemfile")) return std::nullopt;
  const std::string place = "BUNDLE_PATH=vendor/bundle ";
  part.checks.front().command.insert(0, place);
  part.ignore.emplace_back("/vendor/bundle/");
  if (!folder.has("Gemfile.lock"))
    return ProposedStep{"bundler",
                        place + "bundle install",
                        {"Gemfile", "*.gemspec"},
                        {"vendor/bundle", "Gemfile.lock"}};
  return ProposedStep{"bundler",
                      place + "BUNDLE_FROZEN=true bundle install",
                      {"Gemfile", "Gemfile.lock", "*.gemspec"},
                      {"vendor/bundle"}};
}

}  // namespace

void add_setup(const ProjectFolder& folder, Proposal& part) {
  static const std::map<std::string, Step (*)(const Folder&, Proposal&)> kFinders = {
      {"Node.js", node}, {"Python", python}, {"Rust", cargo},  {"Go", go},
      {"Maven", maven},  {"Gradle", gradle}, {"Ruby", bundler}};
  if (part.kinds.front() == "Meson" && !part.prepare.empty())
    part.dependencies.emplace_back("/subprojects/");
  const auto finder = kFinders.find(part.kinds.front());
  if (finder == kFinders.end()) return;
  part.prepare.clear();
  if (const Step step = finder->second(folder, part)) part.steps.push_back(*step);
}

ProposedStep moved_below(ProposedStep step, const std::string& below) {
  static const RE2 kInEveryModule(
      R"(package\.json|node_modules|pom\.xml|Cargo\.toml|\*.*|gradle-wrapper.*)");
  if (below.empty()) return step;
  step.cwd = below;
  for (auto* patterns : {&step.inputs, &step.outputs}) {
    for (std::string& pattern : *patterns)
      pattern.insert(0, below + (RE2::FullMatch(pattern, kInEveryModule) ? "/**/" : "/"));
  }
  return step;
}

}  // namespace verigate::runner
