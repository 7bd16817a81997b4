#include "runner/project/project.hpp"

#include <algorithm>
#include <system_error>

#include "matrix/canonical.hpp"
#include "matrix/selection.hpp"
#include "runner/project/matrix_source.hpp"
#include "runner/store/results.hpp"
#include "runner/store/state.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

/// A symlink in the workspace could come from a pull request, and would redirect the gate's writes.
fs::path folder_to_write(const fs::path& wanted, const fs::path& root, const std::string& role,
                         const std::string& flag) {
  const auto resolved = os::follow(wanted);
  const auto is_in_workspace = [&](const auto& link) { return os::is_within(link.first, root); };
  if (!resolved || std::ranges::any_of(resolved->links, is_in_workspace)) {
    throw Failure(ExitCode::kRefused,
                  "the " + role + " folder " + named(for_display(wanted)) +
                      " is reached through a symlink in the workspace",
                  "Remove the symlink, or name a real folder with " + flag + ".");
  }
  if (resolved->path == root) {
    throw Failure(ExitCode::kRefused, "the " + role + " folder cannot be the workspace itself",
                  "Give " + flag + " a folder of its own.");
  }
  return resolved->path;
}

/// A folder of its own in the user's, so that no file of theirs is ever ignored.
fs::path cache_folder(const fs::path& given, const fs::path& root) {
  const fs::path own = given / "verigate-passes";
  // It may have come with a restored cache.
  if (std::error_code absent; fs::is_symlink(own, absent))
    throw Failure(ExitCode::kRefused,
                  "the cache folder " + named(for_display(own)) + " is a symlink",
                  "Remove it. To keep passes elsewhere, give that place to --cache.");
  return folder_to_write(own, root, "cache", "--cache");
}

/// A `cwd` outside the workspace is refused first, so that no message tells what exists there.
/// For a check or a service.
fs::path working_folder(const auto& check, const Workspace& workspace) {
  const auto resolved = os::follow(from_matrix_folder(check.cwd, workspace));
  if (!resolved || !os::is_within(resolved->path, workspace.root)) {
    throw matrix::MatrixError(
        check.cwd_location, "cwd " + matrix::in_quotes(check.cwd) + " leaves the workspace",
        "Name a folder inside it, reached without '..' or a symlink that leads out.");
  }
  std::error_code absent;
  if (!fs::is_directory(resolved->path, absent))
    throw missing_folder(check.cwd, check.cwd_location, workspace);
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
      {"--workspace", overrides.workspace.has_value()},
      {"--allow-zero-tests", overrides.allow_zero_tests},
      {"--matrix-from", selection.matrix_from.has_value()}};
  std::vector<std::string> given;
  for (const auto& [flag, is_given] : all) {
    if (is_given) given.emplace_back(flag);
  }
  return given;
}

SelectedMatrix select_matrix(const MatrixSource& source, const Selection& selection) {
  if (!source.file && (selection.matrix_from || !selection.overrides.replace_checks())) {
    throw Failure(
        ExitCode::kRefused,
        "there is no verigate.yml " + (source.sought_in ? "in " + *source.sought_in : "here"),
        source.sought_in
            ? "Commit or stage one there first, or take another commit's with --matrix-from."
            : "Run 'verigate init' to write one, or pass --test-command 'make test'.");
  }
  SelectedMatrix chosen = {.matrix = matrix::load(source.bytes, source.name, selection.overrides),
                           .shard = selection.shard};
  chosen.selected = matrix::select(chosen.matrix, selection.only,
                                   matrix::parse_shard(selection.shard.value_or("1/1")));
  chosen.identity = {
      .digest = receipts::sha256(matrix::canonical_form(chosen.matrix, source.folder)),
      .file = source.file,
      .revision = source.revision,
      .flags = flags_of(selection)};
  return chosen;
}

std::optional<fs::path> named_file(const Selection& selection) {
  return selection.file ? std::optional(start_folder(selection) / *selection.file) : std::nullopt;
}

MatrixSource trusted_matrix(const Selection& selection, const Environment& env) {
  const fs::path start = start_folder(selection);
  return read_matrix(files_of({start, *selection.matrix_from, env}), start, named_file(selection));
}

/// With a notice if the project's own matrix differs. A fault in its own is no error.
SelectedMatrix select_trusted(const MatrixSource& trusted, const Selection& selection,
                              const std::function<MatrixSource()>& read_own) {
  SelectedMatrix chosen = select_matrix(trusted, selection);
  chosen.trusted_signers = chosen.matrix.signers;
  chosen.notice = "the matrix here differs from the one in " + named(*selection.matrix_from) +
                  ", which is the one that counts";
  try {
    const MatrixSource own = read_own();
    if (own.bytes == trusted.bytes && own.folder == trusted.folder) chosen.notice.reset();
    return chosen;
  } catch (const Failure&) {
    return chosen;
  }
}

Site site_at(const Workspace& workspace, const std::string& folder, const Selection& selection) {
  const fs::path usual = workspace.root / folder / kDefaultResults;
  Site site = {.workspace = workspace,
               .results = folder_to_write(selection.out ? selection.resolve(*selection.out) : usual,
                                          workspace.root, "output", "--out")};
  site.workspace.matrix_folder = folder;
  site.workspace.own_paths = {site.results, usual};
  if (workspace.state) site.workspace.own_paths.push_back(*workspace.state);
  if (selection.cache) {
    if (selection.cache->empty())
      throw Failure(ExitCode::kRefused, "--cache names no folder",
                    "Give it one, or leave the flag out.");
    site.cache = cache_folder(selection.resolve(*selection.cache), workspace.root);
    site.workspace.own_paths.push_back(*site.cache);
  }
  return site;
}

MatrixSource own_matrix(const Site& site) {
  return read_matrix(site.matrix_file, site.workspace.root, site.workspace.matrix_folder);
}

Project find_project(const Selection& selection, const Environment& env) {
  if (!selection.matrix_from) {
    const Site site = find_site(selection, env);
    return {site, select_matrix(own_matrix(site), selection)};
  }
  const MatrixSource trusted = trusted_matrix(selection, env);
  return {
      site_at(find_workspace(start_folder(selection), env), trusted.folder, selection),
      select_trusted(trusted, selection, [&] { return own_matrix(find_site(selection, env)); })};
}

/// With the folder where it applies.
std::pair<SelectedMatrix, std::string> choose_matrix(const StoredFiles& files,
                                                     const Selection& selection,
                                                     const Environment& env) {
  const fs::path start = start_folder(selection);
  const auto own = [&] { return read_matrix(files, start, named_file(selection)); };
  if (selection.matrix_from) {
    const MatrixSource trusted = trusted_matrix(selection, env);
    return {select_trusted(trusted, selection, own), trusted.folder};
  }
  MatrixSource source = own();
  // A file that -f names is taken from the disk, unless git has it.
  if (!source.file && selection.file)
    source = read_matrix(named_file(selection), files.location.root, source.folder);
  return {select_matrix(source, selection), source.folder};
}

}  // namespace

fs::path Selection::resolve(const fs::path& path) const { return fs::absolute(directory / path); }

std::vector<const matrix::Check*> SelectedMatrix::selected_checks() const {
  std::vector<const matrix::Check*> checks;
  for (const matrix::Check& check : matrix.checks) {
    if (std::ranges::count(selected, check.name) > 0) checks.push_back(&check);
  }
  return checks;
}

fs::path start_folder(const Selection& selection) {
  const auto start = os::real_path(selection.directory);
  if (start && fs::is_directory(*start)) return *start;
  throw Failure(ExitCode::kRefused, named(selection.directory) + " is not a folder",
                "Give -C an existing folder.");
}

Workspace find_workspace(const fs::path& start, const Environment& env) {
  Workspace workspace = {.repository = git::discover(start, env), .state = state_folder(env)};
  workspace.root = workspace.repository ? workspace.repository->root : start;
  if (workspace.root != "/") return workspace;
  throw Failure(ExitCode::kRefused, "the workspace cannot be the whole filesystem",
                "Run in a project's folder, or name one with -C.");
}

Site find_site(const Selection& selection, const Environment& env) {
  const fs::path start = start_folder(selection);
  const Workspace workspace = find_workspace(start, env);
  const auto file =
      selection.file ? selection.resolve(*selection.file) : nearest_matrix(start, workspace.root);
  Site site =
      site_at(workspace,
              folder_below(workspace.root, file && !selection.file ? file->parent_path() : start),
              selection);
  site.matrix_file = file;
  return site;
}

Site site_for_run(const Selection& selection, const Environment& env) {
  try {
    if (!selection.matrix_from) return find_site(selection, env);
    return site_at(find_workspace(start_folder(selection), env),
                   trusted_matrix(selection, env).folder, selection);
  } catch (const Failure&) {
    return find_site(selection, env);
  }
}

matrix::MatrixError missing_folder(const std::string& cwd, const matrix::Location& where,
                                   const Workspace& workspace) {
  return {where,
          "cwd " + matrix::in_quotes(cwd) + " is not an existing folder" +
              (workspace.original ? " in the clean checkout" : ""),
          "Correct it or, if an earlier check makes the folder, start the command with 'cd'."};
}

Placement placement_of(const matrix::Check& check, const Workspace& workspace,
                       const Environment& env) {
  Placement placement = {working_folder(check, workspace),
                         resolve_paths(check.paths, workspace, env)};
  for (const matrix::Service& service : check.services)
    placement.service_cwds.push_back(working_folder(service, workspace));
  return placement;
}

void place_checks(Project& project, const fs::path& start, const Environment& env) {
  const Workspace& workspace = project.workspace;
  matrix::Faults faults;
  const auto place = [&](const std::string& name, const matrix::Check& check) {
    faults.attempt([&] { project.placements[name] = placement_of(check, workspace, env); });
  };
  for (const matrix::Check& step : project.matrix.setup)
    place(receipts::step_label(step.name), step);
  for (const matrix::Check& check : project.matrix.checks) place(check.name, check);
  faults.attempt([&] {
    project.placements[""] = {start, resolve_paths(project.matrix.defaults.paths, workspace, env)};
  });
  faults.throw_if_any();
}

Project load_project(const Selection& selection, const Environment& env) {
  Project project = read_project(selection, env);
  place_checks(project, start_folder(selection), env);
  return project;
}

Project read_project(const Selection& selection, const Environment& env) {
  Project project = find_project(selection, env);
  project.workspace.matrix_ignore = project.matrix.ignore;
  return project;
}

Project read_project(const StoredFiles& files, const Selection& selection, const Environment& env) {
  const auto [chosen, folder] = choose_matrix(files, selection, env);
  const Workspace workspace = {
      .root = files.location.root, .repository = files.location, .state = state_folder(env)};
  Project project = {site_at(workspace, folder, selection), chosen};
  project.workspace.matrix_ignore = project.matrix.ignore;
  return project;
}

SelectedMatrix load_matrix(const git::Revision& commit, const Selection& selection,
                           const Environment& env) {
  return choose_matrix(files_of(commit), selection, env).first;
}

}  // namespace verigate::runner
