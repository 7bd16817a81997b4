#include "runner/clean/venue.hpp"

#include "runner/workspace/ignored.hpp"

namespace verigate::runner {
namespace {

Original original_of(const Workspace& real) {
  Original original = {.root = real.root, .closed = {real.root}};
  if (!real.repository) return original;
  const fs::path& common = real.repository->common_dir;
  original.closed.push_back(common);
  // The main worktree, of which this may be a linked one.
  if (common.filename() == ".git" && common.parent_path() != "/")
    original.closed.push_back(common.parent_path());
  return original;
}

void enter_checkout(Venue& venue) {
  const Relocation relocation = {venue.real.root, venue.checkout->root()};
  Workspace& workspace = venue.project.workspace;
  workspace.root = relocation.to;
  workspace.repository = venue.checkout->source().parts.front().repository.location();
  workspace.original = original_of(venue.real);
  for (fs::path& path : workspace.own_paths) path = relocation.of_path(path);
  venue.start = relocation.of_path(venue.start);
  // The checkout is already what an isolated view would be.
  if (matrix::WorkspaceMode& mode = venue.project.matrix.workspace;
      mode == matrix::WorkspaceMode::kIsolated)
    mode = matrix::WorkspaceMode::kInPlace;
}

git::Location repository_for(const SourceChoice& choice, const fs::path& start,
                             const Environment& env) {
  if (!choice.staged) return git::Revision(start, choice.commit.value_or("HEAD"), env).location;
  if (const auto location = git::discover(start, env)) return *location;
  throw Failure(ExitCode::kRefused,
                "--staged needs a git repository with a worktree, and there is none here",
                "Name one with -C, or pass --clean for the files as they are.");
}

}  // namespace

FromCheckout Venue::way_back(const Baseline& worktree) const {
  using namespace std::chrono_literals;
  FileTime oldest = began;
  // Any file of the worktree may differ from a commit's.
  if (checkout->source().kind != "worktree") {
    for (const File& file : worktree.snapshot.files) {
      if (const auto status = status_at(worktree.root.get(), file.path))
        oldest = std::min(oldest, Stamp::of(*status).mtime);
    }
  }
  // Make takes a time before 1970 for one in the far future.
  return {began, std::max(oldest - 1s, 0ns), {project.workspace.seen_at(), real.root}};
}

Venue open_venue(const Selection& selection, const SourceChoice& choice,
                 const std::function<bool(const matrix::Matrix&)>& is_clean, const Environment& env,
                 const Progress& progress) {
  const auto began = std::chrono::steady_clock::now();
  Venue venue = {.start = start_folder(selection),
                 .began = std::chrono::system_clock::now().time_since_epoch()};
  if (choice.is_stored()) {
    venue.checkout =
        std::make_unique<Checkout>(repository_for(choice, venue.start, env).root, env,
                                   [&](const git::Workshop& workshop, const fs::path& root) {
                                     return stored_source(choice, venue.start, workshop, root);
                                   });
    venue.project = read_project(venue.checkout->source().files(), selection, env);
  } else {
    venue.project = read_project(selection, env);
  }
  venue.real = venue.project.workspace;
  if ((is_clean(venue.project.matrix) || choice.clean) && !venue.checkout) {
    // A fix must suit the files as the matrix's own runs see them.
    const Variation variation = {choice.edits,
                                 choice.edits != nullptr && !venue.project.matrix.clean};
    venue.checkout = std::make_unique<Checkout>(
        venue.real.root, env,
        [&](const git::Workshop& workshop, const fs::path& root) {
          auto [source, seen] = source_of_worktree(venue.real, variation, workshop, root, progress);
          if (has_inputs(venue.project.matrix) || choice.edits != nullptr)
            venue.first_look = std::move(seen);
          return std::move(source);
        },
        variation.is_unconverted ? "-as-is" : "");
  }
  if (venue.checkout) {
    enter_checkout(venue);
    if (!has_inputs(venue.project.matrix)) venue.checkout->forget_catalog();
  } else {
    place_checks(venue.project, venue.start, env);
  }
  venue.time_taken = std::chrono::steady_clock::now() - began;
  return venue;
}

Import dependencies_of(const Venue& venue, const Environment& env) {
  const Workspace& real = venue.real;
  std::vector<std::string> lines = venue.project.matrix.dependencies;
  if (lines.empty() || venue.is_bare()) return {real.root, real.root};
  // The worktree's may have been made from another lockfile.
  for (const matrix::Check& step : venue.project.matrix.setup) {
    for (const std::string& output : step.outputs) {
      if (!output.starts_with('!')) lines.push_back("!" + output);
    }
  }
  const Patterns patterns(real.matrix_folder, lines);
  const auto fresh = venue.first_look ? std::nullopt : std::optional(survey(real, env));
  const Baseline& files = fresh ? *fresh : venue.first_look.value();
  return {real.root, real.root,
          patterns.among(ignored_paths(real, files, files.snapshot), files.root.get()), patterns};
}

}  // namespace verigate::runner
