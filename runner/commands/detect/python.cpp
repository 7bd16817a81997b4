#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/commands/detect/python_environment.hpp"

namespace verigate::runner::detect {
namespace {

constexpr const char* kTestFile = R"((?:.*/)?(?:test_[^/]*|[^/]*_test|tests)\.py)";

std::string settings_of(const ProjectFolder& folder) {
  std::string text;
  for (const char* file : {"pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "mypy.ini"})
    text += folder.text(file) + "\n";
  return text;
}

bool configures_pytest(const ProjectFolder& folder) {
  return folder.has("pytest.ini") || contains(settings_of(folder), R"((?m)^\[(?:tool[.:])?pytest)");
}

bool has_manifest(const ProjectFolder& folder) {
  return !folder
              .those_present({"pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "pytest.ini",
                              "tox.ini", "requirements.txt", "requirements-dev.txt",
                              "requirements"})
              .empty();
}

/// With no manifest, tests make a project only of a folder that is no package.
bool is_bare_project(const ProjectFolder& folder) {
  return !folder.has("__init__.py") &&
         (folder.has("manage.py") ||
          (folder.has("tests") && !folder.sources(R"(tests/(?:.*/)?test_[^/]*\.py)").empty()));
}

/// The folders below it that hold Python projects of their own.
Words inner_projects(const ProjectFolder& folder) {
  if (folder.says("pyproject.toml", R"(\[tool\.uv\.workspace\])")) return {};
  Words found;
  const bool is_bare = !has_manifest(folder);
  for (const std::string& inner : folder.own("(?:[^/]+/){1,3}")) {
    if (contains(inner, "(?:^|/)tests?/") || (!found.empty() && inner.starts_with(found.back())))
      continue;
    const ProjectFolder there = folder.inner(inner);
    if ((has_manifest(there) && !there.has("__init__.py")) || (is_bare && is_bare_project(there)))
      found.push_back(inner);
  }
  return found;
}

Words test_files(const ProjectFolder& folder, const Words& apart) {
  Words files = folder.own(kTestFile);
  std::erase_if(files, [&](const std::string& file) {
    // Django starts each app with a tests.py that has none.
    return contains(file, "^(?:docs?|examples?|samples?|build|scripts|tools)/") ||
           std::ranges::any_of(apart,
                               [&](const std::string& inner) { return file.starts_with(inner); }) ||
           (fs::path(file).filename() == "tests.py" && !folder.says(file, "def test"));
  });
  return files;
}

/// The arguments of the runner that needs no pytest. Empty if there is none that finds every test.
std::string plain_runner(const ProjectFolder& folder, const Words& tests) {
  if (tests.empty() || folder.any_says(tests, "pytest") ||
      contains(settings_of(folder), "pytest") || !folder.own(R"((?:.*/)?conftest\.py)").empty())
    return "";
  const Words managers = folder.own(R"((?:[^/]+/)?manage\.py)");
  if (!managers.empty() && folder.says(managers[0], "(?i)django") &&
      !folder.any_says(requirement_files(folder), "pytest-django")) {
    const std::string site(folder_of(managers[0]));
    return line_of({receipts::shell_word(managers[0]), "test --noinput",
                    site.empty() ? "" : receipts::shell_word(plain_path(site))});
  }
  // pytest also collects plain functions and classes.
  for (const std::string& file : tests) {
    for (const std::string& line :
         captures(folder.text(file), R"((?m)^((?:async )?def test|class Test[^:]*))")) {
      if (!contains(line, R"(\([^)]*TestCase)")) return "";
    }
  }
  const std::string start(folder_of(tests[0]));
  const bool finds_all = std::ranges::all_of(tests, [&](const std::string& file) {
    return folder_of(file) == start && file.substr(start.size()).starts_with("test") &&
           folder.says(file, "TestCase");
  });
  if (!finds_all) return "";
  if (start.empty()) return "-m unittest discover";
  const bool is_package = folder.has(start + "__init__.py") && !start.starts_with("src/");
  return line_of({"-m unittest discover -s", receipts::shell_word(plain_path(start)),
                  is_package ? "-t ." : ""});
}

std::string pytest_arguments(const ProjectFolder& folder, const Words& tests, const Words& apart) {
  Words words = {"--junitxml=.test-reports/pytest.xml"};
  if (contains(settings_of(folder), R"((?m)^testpaths\b)")) return words[0];
  Words tops;
  Words names;
  for (const std::string& file : tests) {
    append(tops, {file.substr(0, file.find('/'))});
    if (!folder.has(place_of(file).first + "__init__.py"))
      names.push_back(fs::path(file).filename());
    // pytest finds a file of this name only if told.
    if (fs::path(file).filename() == "tests.py" && !contains(settings_of(folder), "python_files"))
      append(words, {"-o 'python_files=test_*.py *_test.py tests.py'"});
  }
  std::ranges::sort(names);
  if (std::ranges::adjacent_find(names) != names.end())
    words.emplace_back("--import-mode=importlib");
  const bool has_others = folder.sources(kTestFile).size() > tests.size();
  if (has_others && tops.size() == 1 && matches(tops[0], "tests?"))
    return line_of(words) + " " + tops[0];
  Words left_out = apart;
  append(left_out,
         folder.sources("(?:docs?|examples?|samples?|scripts|tools|vendor|third_party)/"));
  for (const std::string& inner : left_out) {
    if (!folder.inner(inner).sources(kTestFile).empty())
      words.push_back("--ignore " + receipts::shell_word(plain_path(inner)));
  }
  return line_of(words);
}

Check test_check(const ProjectFolder& folder, const std::string& venv, const std::string& runner,
                 const std::string& pytest) {
  const std::string interpreter = venv.empty() ? "python3" : venv + "/bin/python";
  // The package may not be installed. Only `python -m` puts the project's own folder on the path.
  const bool has_src = !folder.own(R"(src/.*\.py)").empty() && !folder.has("src/__init__.py") &&
                       folder.own(R"(.*\.(?:c|cpp|pyx|rs))").empty();
  const std::string path = has_src ? "PYTHONPATH=src" : "";
  if (!runner.empty()) return {"test", line_of({path, interpreter, runner})};
  if (venv.empty())
    return reporting_test(
        line_of({has_src ? "PYTHONPATH=src:." : "PYTHONPATH=.", "pytest", pytest}), "pytest.xml");
  return reporting_test(line_of({path, interpreter, "-m pytest", pytest}), "pytest.xml");
}

/// The paths that the project's own tasks give a tool, or else `otherwise`.
std::string paths_for(const ProjectFolder& folder, const std::string& tasks,
                      const std::string& tool, const std::string& otherwise) {
  for (const std::string& line : captures(tasks, R"(\b)" + tool + R"( ([^\n&|;]*))")) {
    Words paths = captures(line, R"((\S+))");
    std::erase_if(paths, [&](const std::string& path) {
      return !matches(path, R"(\.|\w[\w/-]*(?:\.py)?)") || !folder.has(path);
    });
    if (!paths.empty()) return line_of(paths);
  }
  return otherwise;
}

void add_style_checks(const ProjectFolder& folder, const Options& options,
                      const PythonEnvironment& environment, Proposal& found) {
  const std::string settings =
      settings_of(folder) + folder.text("ruff.toml") + folder.text(".ruff.toml");
  const std::string tasks = automation(folder);
  const auto add = [&](const std::string& job, const std::string& tool, const std::string& check,
                       const std::string& fix, const std::string& paths) {
    const std::string own = environment.venv + "/bin/" + tool;
    const bool is_own =
        !environment.venv.empty() &&
        (folder.has(own) ||
         contains(environment.declared, R"((?m)(?:^|["']))" + tool + R"((?:[^\w-]|$))"));
    const std::string program = is_own ? own : tool;
    add_if(
        is_own || is_installed(tool, options), tool,
        {job, line_of({program, check, paths}), fix.empty() ? "" : line_of({program, fix, paths})},
        found);
  };
  if (contains(settings, R"((?m)^\[(?:tool\.ruff\.)?format\])") ||
      contains(tasks, R"(ruff[ -]format)")) {
    add("format", "ruff", "format --check", "format", paths_for(folder, tasks, "ruff format", "."));
  } else if (contains(settings, R"((?m)^\[tool\.black\])") ||
             contains(tasks, R"(\bblack(?: |\n))")) {
    add("format", "black", "--check --diff", "--quiet", paths_for(folder, tasks, "black", "."));
  }
  if (folder.has("ruff.toml") || folder.has(".ruff.toml") ||
      contains(settings, R"((?m)^\[tool\.ruff)") ||
      contains(tasks, R"(ruff[ -]check|id: ruff\s)")) {
    // Its settings can make it fix by default.
    add("lint", "ruff", "check --no-fix", "check --fix",
        paths_for(folder, tasks, "ruff check", "."));
  } else if (folder.has(".flake8") || contains(settings, R"((?m)^\[flake8\])")) {
    const std::string all =
        environment.venv.empty() ? "." : "--extend-exclude " + environment.venv + " .";
    const std::string paths = paths_for(folder, tasks, "flake8", ".");
    add("lint", "flake8", "", "", paths == "." ? all : paths);
  }
  // Few projects pass mypy as a whole, so it runs only on what the project names.
  const std::string typed = paths_for(folder, tasks, "mypy", "");
  if (!typed.empty() ||
      contains(settings,
               R"((?m)^\[(?:tool\.)?mypy\]\n(?:(?:[^\[\n].*)?\n)*(?:files|packages)\s*=)"))
    add("typecheck", "mypy", "", "", typed);
}

}  // namespace

Proposal python(const ProjectFolder& folder, const Options& options) {
  if (!has_manifest(folder)) {
    // Beside these, such files are helpers that the build runs.
    if (folder.has("CMakeLists.txt") || folder.has("meson.build")) return {};
    if (!folder.below().empty() && !is_bare_project(folder)) return {};
  }
  if (folder.own(R"(.*\.py)").empty()) return {};
  Proposal found = {.kinds = {"Python"}, .covers = {"Python"}, .apart = inner_projects(folder)};
  Words tests = test_files(folder, found.apart);
  // Settings for pytest above packages that alone have tests are meant for all of them.
  if (tests.empty() && contains(settings_of(folder), R"((?m)^testpaths\b)")) {
    found.apart.clear();
    tests = test_files(folder, {});
  }
  if (!has_manifest(folder) && !folder.any_says(tests, R"(def test|TestCase)")) return {};
  // pytest's settings may name other files.
  const bool has_tests = !tests.empty() || (configures_pytest(folder) &&
                                            contains(settings_of(folder), "python_files|doctest"));
  const std::string runner = plain_runner(folder, tests);
  const PythonEnvironment environment =
      add_python_environment(folder, options, has_tests && runner.empty(), found);
  if (has_manifest(folder)) add_style_checks(folder, options, environment, found);
  if (has_tests) {
    found.checks.push_back(
        test_check(folder, environment.venv, runner, pytest_arguments(folder, tests, found.apart)));
  }
  if (contains(settings_of(folder), "--cov"))
    append(found.ignore, {"/.coverage", "/coverage.xml", "/htmlcov/"});
  if (folder.any_says(tests, "hypothesis")) found.ignore.emplace_back("/.hypothesis/");
  return found;
}

}  // namespace verigate::runner::detect
