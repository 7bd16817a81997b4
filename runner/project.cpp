#include "runner/project.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include "matrix/canonical.hpp"
#include "receipts/text.hpp"
#include "runner/failure.hpp"
#include "runner/store/files.hpp"
#include "runner/store/results.hpp"
#include "runner/store/state.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

constexpr std::array kMatrixNames = {"verigate.yml", "verigate.yaml", ".verigate.yml",
                                     ".verigate.yaml"};

std::optional<fs::path> nearest_matrix(const fs::path& start, const fs::path& root) {
  for (fs::path folder = start;; folder = folder.parent_path()) {
    if (auto found = matrix_in(folder); found || folder == root) return found;
  }
}

/// A symlink in the workspace could come from a pull request, and would redirect the gate's writes.
fs::path results_folder(const fs::path& wanted, const fs::path& root) {
  const auto resolved = os::follow(wanted);
  const auto is_in_workspace = [&](const auto& link) { return os::is_within(link.first, root); };
  if (!resolved || std::ranges::any_of(resolved->links, is_in_workspace)) {
    throw Failure(ExitCode::kRefused,
                  "the output folder " + named(for_display(wanted)) +
                      " is reached through a symlink in the workspace",
                  "Remove the symlink, or name a real folder with --out.");
  }
  if (resolved->path == root) {
    throw Failure(ExitCode::kRefused, "the output folder cannot be the workspace itself",
                  "Give --out a folder of its own.");
  }
  return resolved->path;
}

std::string read_matrix(const Site& site, const matrix::Overrides& overrides) {
  if (!site.matrix_file) {
    if (overrides.replace_checks()) return "";
    throw Failure(ExitCode::kRefused, "there is no verigate.yml here",
                  "Run 'verigate init' to write one, or pass --test-command 'make test'.");
  }
  try {
    return read_named_file(*site.matrix_file, matrix::kMaxFileBytes + 1);
  } catch (const std::system_error& error) {
    throw Failure(ExitCode::kRefused,
                  "cannot read the matrix " + named(for_display(*site.matrix_file)) + ": " +
                      error.code().message(),
                  "Name a readable file with -f.");
  }
}

/// Containment comes first, so that the message reveals nothing of what exists outside.
fs::path working_folder(const matrix::Check& check, const Workspace& workspace) {
  const auto resolved = os::follow(workspace.root / workspace.matrix_folder / check.cwd);
  if (!resolved || !os::is_within(resolved->path, workspace.root)) {
    throw matrix::MatrixError(
        check.cwd_location, "cwd " + matrix::in_quotes(check.cwd) + " leaves the workspace",
        "Name a folder inside it, reached without '..' or a symlink that leads out.");
  }
  std::error_code absent;
  if (!fs::is_directory(resolved->path, absent)) {
    throw matrix::MatrixError(
        check.cwd_location, "cwd " + matrix::in_quotes(check.cwd) + " is not an existing folder",
        "Correct it or, if an earlier check makes the folder, start the command with 'cd'.");
  }
  return resolved->path;
}

std::vector<std::string> flags_of(const Selection& selection) {
  const matrix::Overrides& overrides = selection.overrides;
  const std::vector<std::pair<const char*, bool>> all = {
      {"-f", selection.file.has_value()},
      {"--check", !overrides.checks.empty()},
      {"--test-command", overrides.test_command.has_value()},
      {"--timeout", overrides.timeout.has_value()},
      {"--profile", overrides.profile.has_value()},
      {"--workspace", overrides.workspace.has_value()}};
  std::vector<std::string> given;
  for (const auto& [flag, is_given] : all) {
    if (is_given) given.emplace_back(flag);
  }
  return given;
}

}  // namespace

fs::path Selection::resolve(const fs::path& path) const { return fs::absolute(directory / path); }

std::optional<fs::path> matrix_in(const fs::path& folder) {
  std::optional<fs::path> found;
  for (const char* name : kMatrixNames) {
    std::error_code absent;
    if (!fs::exists(fs::symlink_status(folder / name, absent))) continue;
    if (found) {
      throw Failure(ExitCode::kRefused,
                    "there are two matrices, " + named(for_display(*found)) + " and " +
                        named(for_display(folder / name)),
                    "Remove one, or choose with -f.");
    }
    found = folder / name;
  }
  return found;
}

fs::path start_folder(const Selection& selection) {
  const auto start = os::real_path(selection.directory);
  if (start && fs::is_directory(*start)) return *start;
  throw Failure(ExitCode::kRefused, named(selection.directory) + " is not a folder",
                "Give -C an existing folder.");
}

Site find_site(const Selection& selection, const Environment& env) {
  const fs::path start = start_folder(selection);
  Site site;
  Workspace& workspace = site.workspace;
  workspace.repository = git::discover(start, env);
  workspace.root = workspace.repository ? workspace.repository->root : start;
  if (workspace.root == "/") {
    throw Failure(ExitCode::kRefused, "the workspace cannot be the whole filesystem",
                  "Run in a project's folder, or name one with -C.");
  }
  site.matrix_file =
      selection.file ? selection.resolve(*selection.file) : nearest_matrix(start, workspace.root);
  const fs::path base =
      site.matrix_file && !selection.file ? site.matrix_file->parent_path() : start;
  if (const auto folder = workspace.relative(base)) workspace.matrix_folder = *folder + "/";
  site.results = results_folder(
      selection.out ? selection.resolve(*selection.out) : base / kDefaultResults, workspace.root);
  workspace.state = state_folder(env);
  workspace.own_paths = {site.results, base / kDefaultResults};
  if (workspace.state) workspace.own_paths.push_back(*workspace.state);
  return site;
}

Project load_project(const Selection& selection, const Environment& env) {
  Project project = {find_site(selection, env)};
  Workspace& workspace = project.workspace;
  const std::string source = project.matrix_file ? for_display(*project.matrix_file) : "";
  project.matrix =
      matrix::load(read_matrix(project, selection.overrides), source, selection.overrides);
  project.selected = matrix::select(project.matrix, selection.only);
  matrix::Faults faults;
  for (const matrix::Check& check : project.matrix.checks) {
    faults.attempt([&] {
      project.placements[check.name] = {working_folder(check, workspace),
                                        resolve_paths(check.paths, workspace, env)};
    });
  }
  faults.attempt([&] {
    project.placements[""] = {start_folder(selection),
                              resolve_paths(project.matrix.defaults.paths, workspace, env)};
  });
  faults.throw_if_any();

  workspace.matrix_ignore = project.matrix.ignore;
  project.identity = {
      .digest = receipts::sha256(matrix::canonical_form(project.matrix, workspace.matrix_folder)),
      .flags = flags_of(selection)};
  if (project.matrix_file) {
    const fs::path file = project.matrix_file->lexically_normal();
    project.identity.file = workspace.relative(file).value_or(file.filename());
  }
  return project;
}

std::string for_display(const fs::path& path) {
  std::error_code unknown;
  const fs::path here = fs::current_path(unknown);
  const fs::path normal = path.lexically_normal();
  return os::is_within(normal, here) && here != "/" ? normal.lexically_relative(here) : normal;
}

}  // namespace verigate::runner
