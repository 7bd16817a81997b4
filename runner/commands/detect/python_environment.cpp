#include "runner/commands/detect/python_environment.hpp"

#include "receipts/text.hpp"

namespace verigate::runner::detect {
namespace {

/// The lines of a table in pyproject.toml.
std::string table(const ProjectFolder& folder, const std::string& name) {
  return line_of(captures(folder.text("pyproject.toml"),
                          R"((?m)^\[)" + name + R"(\][^\n]*((?:\n(?:[^\[\n][^\n]*)?)*))"));
}

/// The lists in that table that are for developers.
Words developer_lists(const ProjectFolder& folder, const std::string& name) {
  return captures(table(folder, name), R"((?m)^(tests?|testing|dev|lint)\s*=)");
}

Words extras_of(const ProjectFolder& folder) {
  Words extras = developer_lists(folder, R"(project\.optional-dependencies)");
  for (const std::string& rest :
       captures(folder.text("setup.py") + folder.text("setup.cfg"), R"((?s)extras_require(.*))"))
    append(extras, captures(rest, R"((?m)(?:^|["'])(tests?|testing|dev)(?:["']\s*:|\s*=))"));
  return extras;
}

bool is_package(const ProjectFolder& folder) {
  return folder.has("setup.py") ||
         folder.says("pyproject.toml", R"((?m)^\[(?:project|build-system)\])");
}

/// Whether its tests need more than Python and pytest.
bool has_dependencies(const ProjectFolder& folder) {
  Words lines;
  for (const std::string& file : requirement_files(folder))
    append(lines, captures(folder.text(file), R"((?m)^([\w-][\w.-]*))"));
  std::erase(lines, "pytest");
  return !lines.empty() ||
         contains(table(folder, "project"), R"((?m)^dependencies\s*=\s*\[\s*[^\]\s])") ||
         folder.any_says({"setup.py", "setup.cfg"},
                         R"(install_requires\s*=\s*(?:\[\s*)?[^\]\[\s]|ext_modules)") ||
         folder.any_says({"pyproject.toml", "setup.py", "setup.cfg"},
                         R"(pytest-\w|maturin|scikit.build|mesonpy)");
}

Step pip(const ProjectFolder& folder, bool needs_pytest) {
  Step step = {"pip", "python3 -m venv .venv", requirement_files(folder)};
  Words arguments;
  for (const std::string& file : step.inputs)
    arguments.push_back("-r " + receipts::shell_word(file));
  const Words extras = extras_of(folder);
  if (is_package(folder))
    arguments.push_back(extras.empty() ? "-e ." : "-e '.[" + receipts::join(extras, ",") + "]'");
  const Words groups = developer_lists(folder, "dependency-groups");
  for (const std::string& group : groups) arguments.push_back("--group " + group);
  if (!groups.empty()) step.command += " && .venv/bin/python -m pip install 'pip>=25.1'";
  if (needs_pytest) arguments.emplace_back("pytest");
  if (!arguments.empty())
    step.command += " && .venv/bin/python -m pip install " + line_of(arguments);
  add_mentioned(folder, R"((?m)^(?:-[rcf]|--(?:requirement|constraint|find-links)=?)[ \t]*(\S+))",
                step.inputs);
  return step;
}

Step uv(const ProjectFolder& folder) {
  Words words = {"uv sync --locked"};
  if (folder.says("pyproject.toml", R"(\[tool\.uv\.workspace\])"))
    words.emplace_back("--all-packages");
  for (const std::string& extra : extras_of(folder)) words.push_back("--extra " + extra);
  for (const std::string& group : developer_lists(folder, "dependency-groups")) {
    if (group != "dev") words.push_back("--group " + group);
  }
  return {"uv", line_of(words), {"uv.lock"}};
}

/// The step of the project's own installer. Each of them uses a .venv that is there.
Step installer(const ProjectFolder& folder, bool needs_pytest) {
  if (folder.has("uv.lock")) return uv(folder);
  if (folder.has("poetry.lock") || folder.says("pyproject.toml", R"((?m)^\[tool\.poetry[\].])"))
    return {"poetry", "python3 -m venv .venv && POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"};
  if (folder.has("pdm.lock"))
    return {"pdm", "python3 -m venv .venv && pdm sync --group :all", {"pdm.lock"}};
  if (folder.has("Pipfile"))
    return {"pipenv", "PIPENV_VENV_IN_PROJECT=1 pipenv install --dev", {"Pipfile"}};
  return pip(folder, needs_pytest);
}

std::string existing_venv(const ProjectFolder& folder) {
  for (const std::string venv : {".venv", "venv", "env", ".env"}) {
    if (folder.has(venv + "/pyvenv.cfg")) return venv;
  }
  return "";
}

void add_installed_files(const ProjectFolder& folder, const std::string& venv, Proposal& found) {
  Words patterns = {"/" + venv + "/"};
  if (is_package(folder)) patterns.emplace_back("*.egg-info/");
  // Installing writes the version from git's tags into the source.
  for (const std::string& file :
       captures(folder.text("pyproject.toml"),
                R"re((?m)^(?:write_to|version[-_]file)\s*=\s*"(\w[\w/]*\.py)")re"))
    patterns.push_back("/" + file);
  append(found.ignore, patterns);
  append(found.dependencies, patterns);
}

}  // namespace

Words requirement_files(const ProjectFolder& folder) {
  return folder.sources(
      R"((?:(?:dev|test)[-_])?requirements(?:[-_.](?:dev|tests?))?\.txt|)"
      R"(requirements/(?:base|common|dev|development|local|tests?|testing)\.txt|tests?/requirements\.txt)");
}

PythonEnvironment add_python_environment(const ProjectFolder& folder, const Options& options,
                                         bool needs_pytest, Proposal& found) {
  Step step = installer(folder, needs_pytest);
  const std::string venv = existing_venv(folder);
  if (!options.with_setup && !venv.empty()) {
    add_installed_files(folder, venv, found);
    return {venv};
  }
  if (step.name == "pip" && venv.empty()) {
    const bool lacks_pytest = needs_pytest && !is_installed("pytest", options);
    const bool is_active =
        options.env.contains("VIRTUAL_ENV") || options.env.contains("CONDA_PREFIX");
    const bool needs_venv = options.with_setup ? is_package(folder) || !step.inputs.empty()
                                               : !is_active && has_dependencies(folder);
    if (!needs_venv && !lacks_pytest) return {};
  }
  add_installed_files(folder, ".venv", found);
  Words inputs =
      folder.those_present({"pyproject.toml", ".python-version", "setup.py", "setup.cfg"});
  append(inputs, step.inputs);
  // A step must have inputs, even if it installs only pytest.
  step.inputs = inputs.empty() ? Words{"requirements.txt"} : inputs;
  step.outputs = {".venv"};
  for (const std::string& pattern : found.dependencies) {
    if (pattern.ends_with(".py")) step.outputs.push_back(pattern);
  }
  found.prepare = {step.command};
  found.steps = {step};
  if (step.name == "poetry") add_lockfile(folder, "poetry.lock", found);
  if (step.name == "pipenv") add_lockfile(folder, "Pipfile.lock", found);
  if (step.name == "pdm") found.ignore.emplace_back("/.pdm-python");
  PythonEnvironment made = {".venv"};
  for (const std::string& file : requirement_files(folder)) {
    if (step.name == "pip") made.declared += folder.text(file) + "\n";
  }
  made.declared +=
      folder.text("Pipfile") + table(folder, R"(tool\.poetry\.(?:group\.\w+\.|dev-)dependencies)");
  for (
      const std::string& list : captures(
          folder.text("pyproject.toml"),
          R"re((?m)^(?:tests?|testing|dev|lint|dev-dependencies)\s*=\s*\[((?:"[^"]*"|[^\]"])*))re"))
    made.declared += list;
  return made;
}

}  // namespace verigate::runner::detect
