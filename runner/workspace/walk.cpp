#include "runner/workspace/walk.hpp"

#include <dirent.h>

#include <algorithm>
#include <functional>
#include <system_error>

#include "runner/signals.hpp"
#include "runner/store/files.hpp"

namespace verigate::runner {
namespace {

constexpr const char* kIgnoreFile = ".gitignore";

struct Folder {
  std::string path;
  Layers layers;
  const Scope* scope = nullptr;
  std::vector<const IgnoreList*> lists;  ///< Of its own repository, innermost first.
  bool ignored = false;                  ///< Entered only for the tracked files in it.
  bool is_submodule = false;
};

std::span<const git::Entry> tracked_below(const Scope& scope, std::string_view folder) {
  if (!scope.repository) return {};
  return scope.repository->below(folder.substr(scope.folder.size()));
}

const git::Entry* tracked_as(const Scope& scope, std::string_view path) {
  return scope.repository ? scope.repository->find(path.substr(scope.folder.size())) : nullptr;
}

/// Empty if the folder has none. Git does not follow a symlink of that name.
std::optional<std::string> read_ignore_file(const Tree& tree, const Folder& folder,
                                            const TreeEntry* entry) {
  if (entry == nullptr || entry->type != DT_REG) return std::nullopt;
  auto bytes =
      read_regular(tree.layer(entry->layers.upper), folder.path + kIgnoreFile, kMaxIgnoreFileBytes);
  if (!bytes) throw std::system_error(EFBIG, std::generic_category());
  return bytes;
}

const TreeEntry* find_entry(const std::vector<TreeEntry>& entries, std::string_view name) {
  const auto entry = std::ranges::find(entries, name, &TreeEntry::name);
  return entry == entries.end() ? nullptr : &*entry;
}

void note_stamp(const Tree& tree, const std::string& path, Snapshot& snapshot) {
  const auto status = status_at(tree.lower, path);
  snapshot.listed.emplace_back(path, status ? Stamp::of(*status) : Stamp{});
}

class Walk {
 public:
  /// Sees each folder's entries before any rule is applied to them. False skips the folder.
  using Visitor = std::function<bool(const Folder&, const std::vector<TreeEntry>&, Snapshot&)>;

  Walk(const Tree& tree, const Coverage& coverage, Visitor visitor)
      : tree_(tree), coverage_(coverage), visitor_(std::move(visitor)) {}

  Snapshot run() {
    snapshot_.listed_at = std::chrono::system_clock::now().time_since_epoch();
    pending_.push_back({.layers = tree_.top(), .scope = &coverage_.scopes.at("")});
    while (!pending_.empty()) {
      throw_if_interrupted();
      Folder folder = std::move(pending_.back());
      pending_.pop_back();
      try {
        visit(folder);
      } catch (const std::system_error& error) {
        snapshot_.unreadable[folder.path] = error.code().message();
      }
    }
    std::ranges::sort(snapshot_.files, {}, &File::path);
    return std::move(snapshot_);
  }

 private:
  void visit(Folder& folder) {
    note_stamp(tree_, folder.path, snapshot_);
    const auto entries =
        folder.ignored ? tracked_entries(folder) : tree_.list(folder.path, folder.layers);
    if (!folder.ignored && !visitor_(folder, entries, snapshot_)) return;
    if (const auto scope = coverage_.scopes.find(folder.path); scope != coverage_.scopes.end()) {
      folder.scope = &scope->second;
      folder.lists.clear();
    }
    if (const auto list = coverage_.gitignores.find(folder.path);
        list != coverage_.gitignores.end()) {
      folder.lists.insert(folder.lists.begin(), &list->second);
      if (list->second.ignores_everything() && !folder.path.empty())
        snapshot_.ignored_folders.insert(folder.path);
    }
    for (const TreeEntry& entry : entries) {
      std::string path = folder.path + entry.name;
      if (entry.name == ".git") {
        snapshot_.git_entries.insert(std::move(path));
      } else if (entry.type == DT_DIR) {
        add_folder(folder, path, entry.layers);
      } else if (entry.type == DT_REG || entry.type == DT_LNK || entry.type == DT_UNKNOWN) {
        add_file(folder, std::move(path), entry.layers);
      }
    }
  }

  void add_file(const Folder& parent, std::string path, Layers layers) {
    const bool tracked = tracked_as(*parent.scope, path) != nullptr;
    if (!tracked && is_ignored(parent, path, false)) {
      if (!parent.ignored && !is_ignored_by_git(parent, path, false))
        snapshot_.strays.push_back(path);
      snapshot_.ignored_files.push_back(std::move(path));
      return;
    }
    snapshot_.files.push_back(
        {.path = std::move(path), .tracked = tracked, .in_upper_layer = layers.upper});
  }

  void add_folder(const Folder& parent, const std::string& path, Layers layers) {
    const git::Entry* entry = tracked_as(*parent.scope, path);
    Folder folder = {
        .path = path + "/", .layers = layers, .scope = parent.scope, .lists = parent.lists};
    folder.is_submodule = entry != nullptr && entry->mode == git::Mode::kSubmodule;
    folder.ignored = !folder.is_submodule && is_ignored(parent, path, true);
    if (folder.ignored && !parent.ignored) snapshot_.ignored_folders.insert(folder.path);
    if (!folder.ignored || !tracked_below(*folder.scope, folder.path).empty())
      pending_.push_back(std::move(folder));
  }

  bool is_ignored(const Folder& parent, const std::string& path, bool is_folder) {
    if (parent.ignored) return true;
    for (const IgnoreList& list : coverage_.overrides) {
      if (const auto verdict = list.verdict(path, is_folder)) return *verdict;
    }
    if (!is_ignored_by_git(parent, path, is_folder)) return false;
    const auto has_a_say = [&](const IgnoreList* list) {
      return list->verdict(path, is_folder).has_value();
    };
    if (!parent.scope->outside_lists.empty() && std::ranges::none_of(parent.lists, has_a_say))
      snapshot_.locally_ignored.insert(path);
    return true;
  }

  static bool is_ignored_by_git(const Folder& parent, const std::string& path, bool is_folder) {
    for (const IgnoreList* list : parent.lists) {
      if (const auto verdict = list->verdict(path, is_folder)) return *verdict;
    }
    for (const IgnoreList& list : parent.scope->outside_lists) {
      if (const auto verdict = list.verdict(path, is_folder)) return *verdict;
    }
    return false;
  }

  [[nodiscard]] std::vector<TreeEntry> tracked_entries(const Folder& folder) const {
    std::set<std::string> names;
    const std::size_t start = folder.path.size() - folder.scope->folder.size();
    for (const git::Entry& entry : tracked_below(*folder.scope, folder.path)) {
      names.insert(entry.path.substr(start, entry.path.find('/', start) - start));
    }
    std::vector<TreeEntry> entries;
    for (const std::string& name : names) {
      // An index can be made to hold anything.
      if (name.empty() || name == "." || name == "..") continue;
      if (auto entry = tree_.find(folder.path, folder.layers, name))
        entries.push_back(std::move(*entry));
    }
    return entries;
  }

  const Tree& tree_;
  const Coverage& coverage_;
  Visitor visitor_;
  std::vector<Folder> pending_;
  Snapshot snapshot_;
};

/// In a sparse checkout, git reads an ignore file that is not checked out from the index.
std::optional<std::string> ignore_file_from_index(const Scope& scope, const std::string& folder) {
  const git::Entry* entry = tracked_as(scope, folder + kIgnoreFile);
  if (!scope.repository || entry == nullptr || !entry->skip_worktree) return std::nullopt;
  return scope.repository->reader->blob(entry->id);
}

}  // namespace

Snapshot walk_and_learn(const Tree& tree, Coverage& coverage, const fs::path& root,
                        const Environment& env) {
  const auto learn = [&](const Folder& folder, const std::vector<TreeEntry>& entries, Snapshot&) {
    const Scope* scope = folder.scope;
    // To git, a folder that holds tracked files is no repository of its own.
    if (!folder.path.empty() && find_entry(entries, ".git") != nullptr &&
        tracked_below(*scope, folder.path).empty()) {
      if (const auto location = git::locate_at((root / folder.path).parent_path())) {
        Scope& nested = coverage.add_scope(folder.path, location, env, root);
        nested.is_submodule = folder.is_submodule;
        scope = &nested;
      }
    }
    auto bytes = read_ignore_file(tree, folder, find_entry(entries, kIgnoreFile));
    if (!bytes) bytes = ignore_file_from_index(*scope, folder.path);
    const bool ignore_case = scope->repository && scope->repository->settings.ignore_case;
    if (bytes)
      coverage.gitignores.try_emplace(folder.path, folder.path, lines_of_ignore_file(*bytes),
                                      ignore_case);
    return true;
  };
  return Walk(tree, coverage, learn).run();
}

Snapshot walk_again(const Tree& tree, const Coverage& coverage, const Snapshot& baseline) {
  const auto unless_cache = [&](const Folder& folder, const std::vector<TreeEntry>& entries,
                                Snapshot& snapshot) {
    // Git does not see empty folders, so one that had no files counts as new.
    const bool is_new = !folder.path.empty() && baseline.below(folder.path).empty() &&
                        !coverage.scopes.contains(folder.path) &&
                        !baseline.ignored_folders.contains(folder.path) &&
                        tracked_below(*folder.scope, folder.path).empty();
    const auto bytes =
        is_new ? read_ignore_file(tree, folder, find_entry(entries, kIgnoreFile)) : std::nullopt;
    if (!bytes || !IgnoreList(folder.path, lines_of_ignore_file(*bytes)).ignores_everything())
      return true;
    note_stamp(tree, folder.path + kIgnoreFile, snapshot);
    snapshot.caches.insert(folder.path);
    snapshot.ignored_folders.insert(folder.path);
    return false;
  };
  return Walk(tree, coverage, unless_cache).run();
}

}  // namespace verigate::runner
