#include "runner/commands/detect.hpp"

#include <algorithm>
#include <set>

#include <Poco/String.h>
#include <re2/re2.h>

#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "runner/commands/detect_setup.hpp"
#include "runner/fingerprint/ignore_list.hpp"

namespace verigate::runner {
namespace {

using Folder = ProjectFolder;

constexpr const char* kHoldsNoModule =
    "src|node_modules|vendor|build|target|tests?|.*fixtures.*|testdata";

/// An ignore pattern for the output of each module. One that matched at any depth would also hide a
/// source folder of that name.
std::vector<std::string> in_each_module(const Folder& folder, const char* marker,
                                        const std::vector<std::string>& outputs) {
  std::vector<std::string> patterns;
  for (const std::string& module : folder.folders_with(marker, kHoldsNoModule)) {
    for (const std::string& output : outputs) {
      const std::string path = module + output;
      if (folder.names(path, marker).empty()) patterns.push_back("/" + path + "/");
    }
  }
  return patterns;
}

/// The usual folder, unless that is there and holds something else, such as build scripts.
std::string build_folder(const Folder& folder, const std::string& usual, const std::string& sign) {
  const bool is_taken = !folder.names(usual, ".*").empty() && !folder.has(usual + "/" + sign);
  return is_taken ? usual + "-verigate" : usual;
}

Proposal cmake(const Folder& folder, const Environment& /*env*/) {
  if (!folder.has("CMakeLists.txt")) return {};
  const std::string build = build_folder(folder, "build", "CMakeCache.txt");
  Proposal found = {{"CMake"},
                    {{"build", "cmake -S . -B " + build + " && cmake --build " + build +
                                   " --parallel \"$(nproc)\""}},
                    {"/" + build + "/"}};
  if (folder.says("CMakeLists.txt", R"((?i)enable_testing|include\s*\(\s*CTest)"))
    found.checks.push_back(
        {"test", "ctest --test-dir " + build + " --output-on-failure --no-tests=error"});
  return found;
}

Proposal meson(const Folder& folder, const Environment& /*env*/) {
  if (!folder.says("meson.build", R"((?m)^\s*project\s*\()")) return {};
  const std::string build = build_folder(folder, "builddir", "meson-private");
  Proposal found = {{"Meson"},
                    {{"build", "meson setup " + build + " && meson compile -C " + build}},
                    {"/" + build + "/"}};
  const auto has_tests = [&](const std::string& inner) {
    return folder.says(inner + "meson.build", R"((?m)^\s*test\s*\()");
  };
  if (std::ranges::any_of(folder.folders_with(R"(meson\.build)", "subprojects|node_modules"),
                          has_tests))
    found.checks.push_back({"test", "meson test -C " + build + " --print-errorlogs"});
  if (!folder.names("subprojects", R"(.*\.wrap)").empty())
    found.prepare.emplace_back("meson subprojects download");
  return found;
}

/// Empty if there are no tests.
std::string ruby_tests(const Folder& folder) {
  const auto has_files = [&](const std::string& top, const char* pattern) {
    const auto found = folder.folders_with(pattern, "vendor|node_modules");
    return std::ranges::any_of(found,
                               [&](const std::string& inner) { return inner.starts_with(top); });
  };
  if (has_files("spec/", R"(.*_spec\.rb)") &&
      (folder.has(".rspec") || !folder.says("Rakefile", "TestTask")))
    return "rspec";
  if (folder.has("bin/rails") && folder.has("test")) return "bin/rails test";
  if (folder.says("Rakefile",
                  R"(TestTask\.(?:new|create)(?:[ (]*:test\b|\s*(?:do|\{|\n|$))|task\W+test\b)"))
    return "rake test";
  if (folder.says("Rakefile", "TestTask") && folder.says("Rakefile", R"(task\W+default\b)"))
    return "rake";
  if (!has_files("test/", R"(test_.*\.rb|.*_test\.rb)")) return "";
  return R"(ruby -Ilib -Itest -e 'Dir.glob("./test/**/{test_*,*_test}.rb") { |file| require file }')";
}

Proposal ruby(const Folder& folder, const Environment& /*env*/) {
  if (folder.names("", R"(Gemfile|Rakefile|.*\.gemspec)").empty()) return {};
  const std::string tests = ruby_tests(folder);
  if (tests.empty()) return {};
  if (!folder.has("Gemfile")) return {{"Ruby"}, {{"test", tests}}};
  Proposal found = {{"Ruby"}, {{"test", "bundle exec " + tests}}, {}, {"bundle install"}};
  if (!folder.has("Gemfile.lock")) found.ignore.emplace_back("/Gemfile.lock");
  return found;
}

Proposal python(const Folder& folder, const Environment& env) {
  constexpr const char* kTestFile = R"(test_.*\.py|.*_test\.py|conftest\.py)";
  std::set<std::string> tests = folder.names("", kTestFile);
  for (const char* below : {"tests", "test"}) tests.merge(folder.names(below, kTestFile));
  const bool configured = folder.has("pytest.ini") || folder.says("pyproject.toml", "pytest") ||
                          folder.says("setup.cfg", "pytest") || folder.says("tox.ini", "pytest");
  if (tests.empty() && !configured &&
      !(folder.has("tests") && (folder.has("pyproject.toml") || folder.has("setup.py"))))
    return {};
  std::string interpreter = "python3";
  for (const std::string venv : {"venv", ".venv"}) {
    if (folder.has(venv + "/pyvenv.cfg")) interpreter = venv + "/bin/python";
  }
  const bool on_path = interpreter == "python3" && sandbox::find_program("pytest", env, "");
  // Only `python -m` puts the project's own folder on the module path.
  std::string command = on_path ? "PYTHONPATH=. pytest" : interpreter + " -m pytest";
  const auto is_unittest = [&](const std::string& file) {
    return folder.says(file, "TestCase") && !folder.says(file, "pytest");
  };
  if (!configured && !tests.empty() && std::ranges::all_of(tests, is_unittest)) {
    const std::string start = fs::path(*tests.begin()).parent_path();
    command = interpreter + " -m unittest discover" + (start.empty() ? "" : " -s " + start);
  }
  Proposal found = {{"Python"}, {{"test", command}}};
  if (interpreter != "python3")
    found.ignore.push_back("/" + interpreter.substr(0, interpreter.find('/') + 1));
  return found;
}

Proposal node(const Folder& folder, const Environment& /*env*/) {
  std::string tool = folder.has("pnpm-lock.yaml") ? "pnpm" : "npm";
  if (folder.has("yarn.lock")) tool = "yarn";
  Proposal found = {{"Node.js"}};
  try {
    const receipts::Json package = receipts::Json::parse(folder.text("package.json"));
    for (const char* name : {"lint", "typecheck", "build", "test"}) {
      const receipts::Json* script = package.at("scripts").find(name);
      if (script == nullptr ||
          script->as<std::string>().find("no test specified") != std::string::npos)
        continue;
      found.checks.push_back({name, tool + " run " + name});
    }
  } catch (const receipts::Malformed&) {
    return {};
  }
  found.ignore = in_each_module(folder, R"(package\.json)", {"node_modules"});
  if (!folder.has("node_modules"))
    found.prepare.push_back(tool + (folder.has("package-lock.json") ? " ci" : " install"));
  return found;
}

Proposal cargo(const Folder& folder, const Environment& /*env*/) {
  if (!folder.has("Cargo.toml")) return {};
  if (folder.has("Cargo.lock"))
    return {{"Rust"}, {{"test", "cargo test --offline --locked"}}, {"/target/"}, {"cargo fetch"}};
  return {
      {"Rust"}, {{"test", "cargo test --offline"}}, {"/target/", "/Cargo.lock"}, {"cargo fetch"}};
}

Proposal go(const Folder& folder, const Environment& /*env*/) {
  if (!folder.has("go.mod")) return {};
  // A cached result is not a test that ran on these files.
  return {{"Go"},
          {{"vet", "go vet ./..."}, {"test", "go test -count=1 ./..."}},
          {},
          {"go mod download"}};
}

Proposal java(const Folder& folder, const Environment& /*env*/) {
  if (folder.has("pom.xml")) {
    const std::string maven = folder.has("mvnw") ? "./mvnw" : "mvn";
    return {{"Maven"},
            {{"test", maven + " --offline --batch-mode test"}},
            in_each_module(folder, R"(pom\.xml)", {"target"}),
            {maven + " test"}};
  }
  constexpr const char* kScript = R"((?:build|settings)\.gradle(?:\.kts)?)";
  if (folder.names("", kScript).empty()) return {};
  // A module needs no script of its own.
  auto outputs = in_each_module(folder, R"((?:build|settings)\.gradle(?:\.kts)?|src)", {"build"});
  outputs.insert(outputs.end(), {".gradle/", "/.kotlin/"});
  const std::string gradle = folder.has("gradlew") ? "./gradlew" : "gradle";
  return {{"Gradle"},
          {{"test", gradle + " --offline --no-daemon check"}},
          outputs,
          {gradle + " check"}};
}

Proposal make(const Folder& folder) {
  for (const char* file : {"GNUmakefile", "makefile", "Makefile"}) {
    if (!folder.has(file)) continue;
    const auto has_target = [&](const std::string& name) {
      return folder.says(file, "(?m)^" + name + R"([ \t]*:(?:[^=]|$))");
    };
    Proposal found = {{"Make"}, {{"build", "make"}}};
    if (has_target("lint")) found.checks.push_back({"lint", "make lint"});
    if (has_target("test") || has_target("check"))
      found.checks.push_back({"test", has_target("test") ? "make test" : "make check"});
    return found;
  }
  return {};
}

Proposal bats(const Folder& folder) {
  // Bats and its libraries are often submodules, with tests of their own.
  std::vector<std::string> folders = folder.folders_with(
      R"(.*\.bats)", "bats(?:-.*)?|test_helper|libs?|vendor|node_modules|.*fixtures.*|examples?");
  std::erase_if(folders, [](const std::string& inner) {
    return !inner.empty() && !inner.starts_with("test") && !inner.starts_with("spec");
  });
  if (folders.empty() || folder.says("package.json", R"("test"\s*:.*bats)")) return {};
  std::string command = "bats";
  for (const char* own : {"test/bats/bin/bats", "tests/bats/bin/bats", "test/libs/bats/bin/bats",
                          "node_modules/.bin/bats"}) {
    if (folder.has(own)) command = own;
  }
  for (const std::string& inner : folders)
    command += " " + receipts::shell_word(inner.empty() ? "." : inner.substr(0, inner.size() - 1));
  return {{"bats"}, {{"test", command}}};
}

std::string name_part(std::string text) {
  RE2::GlobalReplace(&text, RE2("^[^A-Za-z0-9]+|[^A-Za-z0-9_-]", RE2::Latin1), "");
  return text.empty() ? "" : Poco::toLower(text.substr(0, 24)) + "-";
}

void add_surroundings(const Proposal& part, const std::string& below, Proposal& all) {
  for (const std::string& kind : part.kinds) {
    if (std::ranges::count(all.kinds, kind) == 0) all.kinds.push_back(kind);
  }
  const std::string folder = below.empty() ? "" : "/" + below;
  for (const std::string& pattern : part.ignore)
    all.ignore.push_back(pattern.starts_with('/') ? folder + pattern : pattern);
  for (const std::string& pattern : part.dependencies) all.dependencies.push_back(folder + pattern);
  for (const ProposedStep& step : part.steps) {
    std::string& name = all.steps.emplace_back(moved_below(step, below)).name;
    name.insert(0, name_part(below));
    if (std::ranges::count(all.steps, name, &ProposedStep::name) > 1)
      name += std::to_string(all.steps.size());
  }
  for (const std::string& command : part.prepare)
    all.prepare.push_back(
        below.empty() ? command : "(cd " + receipts::shell_word(below) + " && " + command + ")");
}

void add_projects(const fs::path& root, const std::string& below, bool with_setup,
                  const Environment& env, Proposal& all) {
  const Folder folder(root / below);
  std::vector<Proposal> parts;
  for (const auto detect : {cmake, meson, python, node, cargo, go, java, ruby})
    parts.push_back(detect(folder, env));
  const auto is_empty = [](const Proposal& part) { return part.checks.empty(); };
  std::erase_if(parts, is_empty);
  // Beside another build tool, a Makefile is usually a front for it.
  const bool uses_make = parts.empty();
  if (uses_make) parts = {make(folder)};
  const bool make_runs_bats =
      uses_make && folder.says("Makefile", R"((?ms)^(?:test|check)[ \t]*:.*\b(?i:bats)\b)");
  if (!make_runs_bats) parts.push_back(bats(folder));
  std::erase_if(parts, is_empty);
  for (Proposal& part : parts) {
    if (with_setup) add_setup(folder, part);
    for (const ProposedCheck& check : part.checks) {
      std::string name =
          name_part(below) + (parts.size() > 1 ? name_part(part.kinds.front()) : "") + check.name;
      if (std::ranges::count(all.checks, name, &ProposedCheck::name) > 0)
        name += std::to_string(all.checks.size());
      all.checks.push_back({name, check.command, below});
    }
    add_surroundings(part, below, all);
  }
}

void add_projects_below(const fs::path& folder, bool with_setup, const Environment& env,
                        Proposal& all) {
  static const RE2 kNoProject("node_modules|vendor|third_party|build|docs?|examples?");
  for (const std::string& name : Folder(folder).names("", R"(\w[\w. -]*)")) {
    if (!RE2::FullMatch(name, kNoProject) && fs::is_directory(fs::symlink_status(folder / name)))
      add_projects(folder, name, with_setup, env, all);
  }
}

}  // namespace

Proposal detect_projects(const fs::path& folder, bool with_setup, const Environment& env) {
  Proposal all;
  add_projects(folder, "", with_setup, env, all);
  if (all.checks.empty()) add_projects_below(folder, with_setup, env, all);
  // The matrix's patterns outrank git's, and would undo the exceptions that those make.
  const IgnoreList gits("", lines_of_ignore_file(Folder(folder).text(".gitignore")));
  std::erase_if(all.ignore, [&](const std::string& pattern) {
    const bool is_folder = pattern.ends_with('/');
    const std::string path = pattern.substr(pattern.starts_with('/') ? 1 : 0);
    return gits.verdict(is_folder ? path + "any" : path, false).value_or(false) ||
           (is_folder && gits.verdict(path.substr(0, path.size() - 1), true).value_or(false));
  });
  return all;
}

}  // namespace verigate::runner
