#include "runner/commands/detect.hpp"

#include <algorithm>
#include <set>

#include <Poco/String.h>
#include <re2/re2.h>

#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20U;

class Folder {
 public:
  explicit Folder(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] bool has(const std::string& name) const {
    std::error_code absent;
    return fs::exists(path_ / name, absent);
  }
  [[nodiscard]] std::string text(const std::string& name) const {
    try {
      return read_named_file(path_ / name, kMaxFileBytes);
    } catch (const std::system_error&) {
      return "";
    }
  }
  [[nodiscard]] bool says(const std::string& name, const std::string& pattern) const {
    return RE2::PartialMatch(text(name), RE2(pattern, RE2::Latin1));
  }
  [[nodiscard]] std::set<std::string> names(const std::string& below, const char* pattern) const {
    const RE2 wanted(pattern);
    std::set<std::string> found;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(path_ / below, absent)) {
      if (RE2::FullMatch(entry.path().filename().native(), wanted))
        found.insert(fs::path(below) / entry.path().filename());
    }
    return found;
  }

 private:
  fs::path path_;
};

Proposal cmake(const Folder& folder, const Environment& /*env*/) {
  if (!folder.has("CMakeLists.txt")) return {};
  Proposal found = {
      {"CMake"},
      {{"build", "cmake -S . -B build && cmake --build build --parallel \"$(nproc)\""}},
      {"/build/"}};
  if (folder.says("CMakeLists.txt", R"((?i)enable_testing|include\s*\(\s*CTest)"))
    found.checks.push_back({"test", "ctest --test-dir build --output-on-failure --no-tests=error"});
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
  Proposal found = {{"Node.js"}, {}, {"node_modules/"}};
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
            {"target/"},
            {maven + " test"}};
  }
  if (!folder.has("build.gradle") && !folder.has("build.gradle.kts")) return {};
  const std::string gradle = folder.has("gradlew") ? "./gradlew" : "gradle";
  return {{"Gradle"},
          {{"test", gradle + " --offline --no-daemon check"}},
          {"build/", ".gradle/"},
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
  for (const std::string& command : part.prepare)
    all.prepare.push_back(
        below.empty() ? command : "(cd " + receipts::shell_word(below) + " && " + command + ")");
}

void add_projects(const fs::path& root, const std::string& below, const Environment& env,
                  Proposal& all) {
  const Folder folder(root / below);
  std::vector<Proposal> parts;
  for (const auto detect : {cmake, python, node, cargo, go, java})
    parts.push_back(detect(folder, env));
  std::erase_if(parts, [](const Proposal& part) { return part.checks.empty(); });
  // Beside another build tool, a Makefile is usually a front for it.
  if (parts.empty()) parts = {make(folder)};
  for (const Proposal& part : parts) {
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

}  // namespace

Proposal detect_projects(const fs::path& folder, const Environment& env) {
  Proposal all;
  add_projects(folder, "", env, all);
  if (!all.checks.empty()) return all;
  static const RE2 kNoProject("node_modules|vendor|third_party|build|docs?|examples?");
  for (const std::string& name : Folder(folder).names("", R"(\w[\w. -]*)")) {
    if (!RE2::FullMatch(name, kNoProject) && fs::is_directory(fs::symlink_status(folder / name)))
      add_projects(folder, name, env, all);
  }
  return all;
}

}  // namespace verigate::runner
