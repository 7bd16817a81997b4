#include "runner/clean/worktree_entries.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "runner/base/files.hpp"

namespace verigate::runner {
namespace {

using git::Entry;

/// The part's covered files that its index does not hold as they are, by their paths in it.
std::set<std::string> files_to_add(const Part& part, const Baseline& baseline,
                                   const Uncommitted& unstaged) {
  const Coverage& coverage = baseline.coverage;
  std::set<std::string> paths;
  const auto add_all = [&](const std::string& folder) {
    for (const File& file : baseline.snapshot.below(folder))
      paths.insert(file.path.substr(part.folder.size()));
  };
  if (!coverage.scopes.at(part.folder).repository) add_all(part.folder);
  for (const auto& [path, how] : unstaged) {
    // That of a repository ends in '/'.
    if (coverage.scope_of(std::string_view(path).substr(0, path.size() - 1)).folder != part.folder)
      continue;
    if (path.ends_with('/')) add_all(path);
    if (baseline.snapshot.find(path) != nullptr) paths.insert(path.substr(part.folder.size()));
  }
  return paths;
}

/// The tracked files that git converts when it stores them. LFS gives its own back as they were.
std::set<std::string> converted_files(const Part& part, const Baseline& baseline,
                                      std::span<const Entry> index) {
  std::vector<std::string> paths;
  std::vector<Entry> rules;
  for (const Entry& entry : index) {
    if (entry.conflicted) continue;
    if (place_of(entry.path).second == kAttributesFile) rules.push_back(entry);
    const File* file = baseline.snapshot.find(part.folder + entry.path);
    if (file != nullptr && file->content.id_in(part.repository.algorithm()) != entry.id)
      paths.push_back(entry.path);
  }
  if (paths.empty()) return {};
  std::vector<git::Attributes> attributes = part.repository.attributes(paths, rules);
  std::set<std::string> converted;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (attributes.at(i)["filter"] != "lfs") converted.insert(paths[i]);
  }
  return converted;
}

/// For an entry with no file of its own to add: empty if it is deleted.
std::optional<Entry> as_it_stands(Entry entry, const std::string& path,
                                  const git::Repository& repository, const Baseline& baseline) {
  if (entry.skip_worktree && repository.settings.sparse) return entry;
  const auto status = status_at(baseline.root.get(), path);
  if (entry.mode != git::Mode::kSubmodule || !status || !S_ISDIR(status->st_mode))
    return std::nullopt;
  const auto scope = baseline.coverage.scopes.find(path + "/");
  if (scope == baseline.coverage.scopes.end()) return entry;
  entry.id =
      receipts::parse_digest(scope->second.repository.value().head.value_or("")).value_or(entry.id);
  return entry;
}

}  // namespace

std::vector<Entry> worktree_entries(const Part& part, const Baseline& baseline,
                                    const Uncommitted& unstaged, const fs::path& real_root) {
  std::set<std::string> added = files_to_add(part, baseline, unstaged);
  const auto& repository = baseline.coverage.scopes.at(part.folder).repository;
  const std::span<const Entry> index = repository ? repository->index : std::span<const Entry>();
  if (!part.repository.converts()) added.merge(converted_files(part, baseline, index));
  std::vector<Entry> entries;
  std::vector<Entry> known;
  entries.reserve(index.size() + added.size());
  for (std::size_t i = 0; i < index.size(); ++i) {
    const Entry& entry = index[i];
    if (i > 0 && index[i - 1].path == entry.path) continue;  // A conflict has up to three.
    const bool is_changed = !unstaged.empty() && unstaged.contains(part.folder + entry.path);
    const bool is_added = !added.empty() && added.contains(entry.path);
    if (is_added || (entry.skip_worktree && entry.path.ends_with(".gitattributes")))
      known.push_back(entry);
    if (is_added) continue;
    const auto kept =
        is_changed ? as_it_stands(entry, part.folder + entry.path, *repository, baseline) : entry;
    if (kept) entries.push_back(*kept);
  }
  if (added.empty()) return entries;
  const auto unchanged = std::ssize(entries);
  for (Entry& entry : part.repository.add((real_root / part.folder).parent_path(),
                                          {added.begin(), added.end()}, known)) {
    if (added.contains(entry.path)) entries.push_back(std::move(entry));
  }
  std::ranges::inplace_merge(entries, entries.begin() + unchanged, {}, &Entry::path);
  return entries;
}

void lay_over(Part& part, const Edits& edits, const Coverage& coverage, const fs::path& scratch) {
  const os::Fd top = make_folders(AT_FDCWD, scratch.native(), kPrivateFolder);
  std::set<std::string> edited;
  std::map<std::string, git::Mode> written;
  for (const auto& [whole, edit] : edits) {
    if (coverage.scope_of(whole).folder != part.folder) continue;
    const std::string& path = *edited.insert(whole.substr(part.folder.size())).first;
    const std::optional<git::Version>& after = edit.change.after;
    if (!after) continue;
    const auto [folder, name] = place_of(whole);
    const os::Fd parent = make_folders(top.get(), folder, kPrivateFolder);
    if (after->mode == git::Mode::kSymlink) {
      os::check(symlinkat(after->bytes.c_str(), parent.get(), name.c_str()), "create", whole);
    } else {
      write_atomically(parent.get(), name, after->bytes, kPrivateFile);
    }
    written[path] = after->mode;
  }
  std::vector<Entry> known;
  std::ranges::copy_if(part.entries, std::back_inserter(known), [&](const Entry& entry) {
    return written.contains(entry.path) ||
           (entry.path.ends_with(kAttributesFile) && !edited.contains(entry.path));
  });
  std::erase_if(part.entries, [&](const Entry& entry) { return edited.contains(entry.path); });
  if (written.empty()) return;
  const auto paths = std::views::keys(written);
  for (Entry& entry : part.repository.add((scratch / part.folder).parent_path(),
                                          {paths.begin(), paths.end()}, known)) {
    if (!written.contains(entry.path)) continue;
    entry.mode = written.at(entry.path);
    part.entries.push_back(std::move(entry));
  }
  std::ranges::sort(part.entries, {}, &Entry::path);
}

}  // namespace verigate::runner
