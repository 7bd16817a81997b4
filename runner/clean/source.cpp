#include "runner/clean/source.hpp"

#include <strings.h>

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/parallel.hpp"
#include "runner/clean/submodules.hpp"
#include "runner/clean/worktree_entries.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

using git::Entry;

std::string shortened(const std::string& commit) { return commit.substr(0, 12); }

bool has_unsafe_name(std::string_view path) {
  for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = path.find('/', start);
    const std::string_view name = path.substr(0, end).substr(start);
    if (name.empty() || name == "." || name == ".." ||
        (name.size() == 4 && strncasecmp(&name.front(), ".git", name.size()) == 0))
      return true;
  }
  return false;
}

/// Git refuses these when it reads a tree into an index, and we write the index ourselves.
void refuse_unsafe_paths(const Part& part) {
  const std::span<const Entry> entries(part.entries);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::string& path = entries[i].path;
    const bool starts_the_next = i + 1 < entries.size() && entries[i + 1].path.starts_with(path);
    if (has_unsafe_name(path) ||
        (starts_the_next &&
         (entries[i + 1].path == path || !git::starting_with(entries, path + "/").empty())))
      throw Failure(ExitCode::kRefused,
                    "git cannot check out the path " + named(part.folder + path),
                    "Remove it from the commit; 'git fsck' tells more.");
  }
}

/// Those of a commit that was made now.
std::vector<std::string> parents_for(const git::Repository* repository) {
  if (repository == nullptr || !repository->head) return {};
  std::vector<std::string> parents = {*repository->head};
  for (const std::string& other :
       os::split(os::read_setting(repository->location.git_dir / "MERGE_HEAD"), '\n')) {
    if (const auto commit = repository->reader->resolve(other + "^{commit}"))
      parents.push_back(*commit);
  }
  return parents;
}

class Builder {
 public:
  Builder(const git::Workshop& workshop, const fs::path& root) : workshop_(workshop), root_(root) {}

  Part& add_part(const std::string& folder, const fs::path& git_dir,
                 std::vector<git::Location> origins) {
    const git::Location place = {(root_ / folder).parent_path(), git_dir, git_dir,
                                 git_dir / "index"};
    return source.parts.emplace_back(Part{folder, {workshop_, place, std::move(origins)}});
  }

  Part& add_top(const std::optional<git::Location>& origin) {
    return add_part("", root_ / ".git",
                    origin ? std::vector{*origin} : std::vector<git::Location>());
  }

  void take_commit(Part& part, const std::string& commit,
                   const std::optional<std::string>& branch) {
    part.repository.set_head(commit, branch);
    part.entries = part.repository.reader().files_of(commit);
    std::ranges::sort(part.entries, {}, &Entry::path);
    refuse_unsafe_paths(part);
    for (const Submodule& submodule : submodules_of(part)) take_pinned(submodule, part);
  }

  void take_index(Part& part, git::Repository repository) {
    std::vector<std::string> conflicts;
    for (const Entry& entry : repository.index) {
      if (entry.conflicted && (conflicts.empty() || conflicts.back() != entry.path))
        conflicts.push_back(entry.path);
    }
    if (!conflicts.empty())
      throw Failure(ExitCode::kRefused,
                    "the index has unresolved conflicts in " + receipts::some_of(conflicts),
                    "Resolve them, and 'git add' the files.");
    part.entries = std::move(repository.index);
    std::erase_if(part.entries, [](const Entry& entry) { return entry.intent_to_add; });
    refuse_unsafe_paths(part);
    for (const Submodule& submodule : submodules_of(part)) take_pinned(submodule, part);
    commit_entries(part, &repository);
  }

  /// Returns the part's commit.
  std::string take_worktree(Part& part, const Baseline& baseline, const Uncommitted& unstaged,
                            const fs::path& real_root, const Variation& variation) {
    if (variation.is_unconverted) part.repository.convert_nothing();
    part.entries = worktree_entries(part, baseline, unstaged, real_root);
    if (variation.edits != nullptr)
      lay_over(part, *variation.edits, baseline.coverage, workshop_.scratch / "edits");
    refuse_unsafe_paths(part);
    for (const Submodule& submodule : submodules_of(part)) {
      const auto scope = baseline.coverage.scopes.find(part.folder + submodule.path + "/");
      if (scope == baseline.coverage.scopes.end()) {
        take_pinned(submodule, part);
        continue;
      }
      Part& inner = add_submodule(submodule, part, {scope->second.repository.value().location});
      link_of(submodule, part).id =
          receipts::parse_digest(take_worktree(inner, baseline, unstaged, real_root, variation))
              .value();
    }
    const auto& repository = baseline.coverage.scopes.at(part.folder).repository;
    return commit_entries(part, repository ? &*repository : nullptr);
  }

  Source source;  // NOLINT(misc-non-private-member-variables-in-classes)

 private:
  static Entry& link_of(const Submodule& submodule, Part& parent) {
    return *std::ranges::lower_bound(parent.entries, submodule.path, {}, &Entry::path);
  }

  Part& add_submodule(const Submodule& submodule, const Part& parent,
                      std::vector<git::Location> origins) {
    return add_part(parent.folder + submodule.path + "/",
                    parent.repository.location().git_dir / "modules" / submodule.path,
                    std::move(origins));
  }

  void take_pinned(const Submodule& submodule, Part& parent) {
    const std::string commit =
        git::id_text(link_of(submodule, parent).id, parent.repository.algorithm());
    Part& part = add_submodule(submodule, parent, origins_of(submodule, parent));
    if (part.repository.reader().resolve(commit + "^{commit}"))
      return take_commit(part, commit, std::nullopt);
    const std::string path = parent.folder + submodule.path;
    if (part.repository.origins().empty())
      throw Failure(ExitCode::kRefused, "the submodule " + named(path) + " is not on this machine",
                    "Run 'git submodule update --init --recursive' in a worktree that has it.");
    throw Failure(ExitCode::kRefused,
                  "the submodule " + named(path) + " lacks the commit " + shortened(commit),
                  "Fetch it: git -C " + receipts::one_line(receipts::shell_word(path)) +
                      " fetch origin " + commit);
  }

  /// Checks get a HEAD that has exactly their files, as they will in a clone of the real commit.
  std::string commit_entries(const Part& part, const git::Repository* origin) {
    const git::PrivateRepository& repository = part.repository;
    const std::vector<std::string> parents = parents_for(origin);
    const std::string tree = repository.write_tree(part.entries);
    const bool is_committed =
        parents.size() == 1 && repository.reader().resolve(parents.front() + "^{tree}") == tree;
    std::string commit = is_committed ? parents.front() : repository.commit(tree, parents);
    repository.set_head(commit,
                        part.folder.empty() ? repository.branch_named("HEAD") : std::nullopt);
    if (!part.folder.empty()) return commit;
    source.tree = tree;
    source.dirty = !is_committed && origin != nullptr;
    if (is_committed) source.commit = commit;
    return commit;
  }

  const git::Workshop& workshop_;
  const fs::path& root_;
};

std::string merged(const Part& part, const git::Revision& base, const git::Revision& other,
                   const std::string& title) {
  try {
    const auto [commit, conflicts] = part.repository.merge(base.commit, other.commit);
    if (conflicts.empty()) return commit;
    throw Failure(ExitCode::kRefused,
                  title + " has conflicts in " + receipts::some_of(conflicts, 0, 40),
                  "Merge or rebase onto the base, resolve them, and run again.");
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).find("unrelated histories") == std::string_view::npos) throw;
  }
  throw Failure(ExitCode::kRefused, title + " cannot be made: the two have no common ancestor here",
                fs::exists(base.location.common_dir / "shallow")
                    ? "This clone is shallow. Run 'git fetch --unshallow', or set 'fetch-depth: 0' "
                      "on GitHub or 'GIT_DEPTH: 0' on GitLab."
                    : "Name a base from the same history.");
}

}  // namespace

std::vector<Entry> Part::entries_named(std::string_view name) const {
  std::vector<Entry> found;
  std::ranges::copy_if(entries, std::back_inserter(found), [&](const Entry& entry) {
    return entry.path.ends_with(name) &&
           entry.path.size() - folder_of(entry.path).size() == name.size();
  });
  return found;
}

git::Settings Part::settings(const Environment& env) const {
  return git::settings_of(repository.reader(), repository.location(), env);
}

std::vector<git::Attributes> Part::attributes(const std::vector<std::string>& paths) const {
  return repository.attributes(paths, entries_named(kAttributesFile));
}

StoredFiles Source::files() const {
  const Part& top = parts.front();
  const auto read = [&top](const std::string& path) -> std::optional<std::string> {
    const auto entry = std::ranges::lower_bound(top.entries, path, {}, &Entry::path);
    if (entry == top.entries.end() || entry->path != path) return std::nullopt;
    return git::read_blob(top.repository.reader(), entry->id, path);
  };
  return {top.repository.origins().at(0), kind == "commit" ? shortened(commit.value()) : kind,
          title, commit, read};
}

std::pair<Source, Baseline> source_of_worktree(const Workspace& workspace,
                                               const Variation& variation,
                                               const git::Workshop& workshop, const fs::path& root,
                                               const Progress& progress) {
  Builder builder(workshop, root);
  builder.source = {.kind = "worktree", .title = "the worktree"};
  // Most of that is waiting for git.
  auto top = in_background([&] { return &builder.add_top(workspace.repository); });
  Baseline seen =
      take_baseline(workspace, workshop.host, {.with_sha1 = true, .progress = progress},
                    [&](const Baseline& baseline) {
                      builder.take_worktree(*top.get(), baseline, find_unstaged(baseline),
                                            workspace.root, variation);
                    });
  return {std::move(builder.source), std::move(seen)};
}

Source stored_source(const SourceChoice& choice, const fs::path& start,
                     const git::Workshop& workshop, const fs::path& root) {
  const Environment& env = workshop.host;
  Builder builder(workshop, root);
  Source& source = builder.source;
  if (choice.staged) {
    git::Location location = git::discover(start, env).value();
    location.index_file = git::index_being_committed(location, env);
    source = {.kind = "index", .title = "the index"};
    builder.take_index(builder.add_top(location),
                       git::open_repository(location, env, location.root));
    return std::move(source);
  }
  const std::string name = choice.commit.value_or("HEAD");
  const git::Revision revision(start, name, env);
  source = {.kind = "commit",
            .title = "the commit " + shortened(revision.commit),
            .commit = revision.commit};
  Part& top = builder.add_top(revision.location);
  std::string commit = revision.commit;
  if (choice.merge) {
    const git::Revision base(start, *choice.merge, env);
    source.kind = "merge";
    source.title = "the merge of " + named(name) + " into " + named(*choice.merge);
    commit = merged(top, base, revision, source.title);
    source.commit =
        commit == revision.commit || commit == base.commit ? std::optional(commit) : std::nullopt;
  }
  builder.take_commit(top, commit, choice.merge ? std::nullopt : top.repository.branch_named(name));
  source.tree = top.repository.reader().resolve(commit + "^{tree}").value();
  return std::move(source);
}

}  // namespace verigate::runner
