#include "runner/fingerprint/uncommitted.hpp"

#include <algorithm>

#include "runner/base/files.hpp"
#include "runner/fingerprint/conversion.hpp"

namespace verigate::runner {
namespace {

using git::Entry;
using git::Mode;

class Comparison {
 public:
  Comparison(const Baseline& baseline, const Scope& scope, const git::Repository& repository,
             Uncommitted& found)
      : baseline_(baseline), folder_(scope.folder), repository_(repository), found_(found) {}

  void index_with_head() {
    const auto& head = repository_.head;
    const auto is_unfinished = [](const Entry& entry) {
      return entry.conflicted || entry.intent_to_add;
    };
    if (head && std::ranges::none_of(repository_.index, is_unfinished) &&
        repository_.reader->resolve(*head + "^{tree}") == repository_.tree_of(repository_.index))
      return;
    std::vector<Entry> committed =
        head ? repository_.reader->files_of(*head) : std::vector<Entry>();
    std::ranges::sort(committed, {}, &Entry::path);
    for (const Entry& entry : committed) {
      const Entry* staged = repository_.find(entry.path);
      if (staged == nullptr || staged->id != entry.id || staged->mode != entry.mode)
        note(entry, "staged");
    }
    for (const Entry& entry : repository_.index) {
      if (entry.conflicted) note(entry, "conflicted");
      if (entry.intent_to_add ||
          !std::ranges::binary_search(committed, entry.path, {}, &Entry::path))
        note(entry, "staged");
    }
  }

  void files_with_index() {
    for (const Entry& entry : repository_.index) compare(entry);
    std::vector<std::string> paths;
    paths.reserve(differing_.size());
    for (const auto& [entry, file] : differing_) paths.push_back(entry->path);
    const std::vector<git::Attributes> attributes = repository_.reader->attributes(paths);
    for (std::size_t i = 0; i < differing_.size(); ++i) {
      const auto& [entry, file] = differing_[i];
      if (!converts_to_entry(baseline_.root.get(), *file, *entry, attributes.at(i),
                             repository_.settings)) {
        note(*entry, needs_a_program(attributes[i])
                         ? "modified, unless it is clean after 'git status'"
                         : "modified");
      }
    }
  }

 private:
  void note(const Entry& entry, const char* how) { found_[folder_ + entry.path] = how; }

  /// Paths are asked for in order, and mostly follow one another.
  const File* find_next(const std::string& path) {
    const bool is_next = !ahead_.empty() && ahead_.front().path == path;
    const File* file = is_next ? ahead_.data() : baseline_.snapshot.find(path);
    if (file != nullptr) ahead_ = {file + 1, std::to_address(baseline_.snapshot.files.end())};
    return file;
  }

  void compare(const Entry& entry) {
    const git::Settings& settings = repository_.settings;
    const std::string path = folder_ + entry.path;
    const File* file = find_next(path);
    if (file == nullptr) {
      const auto status =
          entry.mode == Mode::kSubmodule ? status_at(baseline_.root.get(), path) : std::nullopt;
      if (status && S_ISDIR(status->st_mode)) return compare_submodule(entry, path + "/");
      if (!entry.skip_worktree || !settings.sparse) note(entry, "deleted");
      return;
    }
    const Digest& id = file->content.id_in(settings.algorithm);
    if (!same_mode(entry.mode, file->mode) || (id != entry.id && file->mode == Mode::kSymlink)) {
      note(entry, "modified");
    } else if (id != entry.id) {
      differing_.emplace_back(&entry, file);
    }
  }

  [[nodiscard]] bool same_mode(Mode staged, Mode present) const {
    if (staged == present) return true;
    if (staged == Mode::kSubmodule || present == Mode::kSymlink) return false;
    return staged == Mode::kSymlink ? !repository_.settings.symlinks
                                    : !repository_.settings.file_mode;
  }

  void compare_submodule(const Entry& entry, const std::string& folder) {
    const auto scope = baseline_.coverage.scopes.find(folder);
    if (scope == baseline_.coverage.scopes.end()) return;  // Not initialised.
    const auto& nested = scope->second.repository;
    if (!nested || receipts::parse_digest(nested->head.value_or("")) != entry.id)
      note(entry, "at another commit");
  }

  const Baseline& baseline_;
  const std::string& folder_;
  const git::Repository& repository_;
  Uncommitted& found_;
  std::span<const File> ahead_;
  std::vector<std::pair<const Entry*, const File*>> differing_;
};

Uncommitted differences(const Baseline& baseline, bool with_staged) {
  Uncommitted found;
  if (!baseline.coverage.scopes.at("").repository) return found;
  for (const auto& [folder, scope] : baseline.coverage.scopes) {
    if (!scope.repository) continue;
    if (!folder.empty() && !scope.is_submodule) found[folder] = "untracked";
    Comparison comparison(baseline, scope, *scope.repository, found);
    if (with_staged) comparison.index_with_head();
    comparison.files_with_index();
  }
  for (const File& file : baseline.snapshot.files) {
    if (!file.tracked) found[file.path] = "untracked";
  }
  return found;
}

}  // namespace

Uncommitted find_uncommitted(const Baseline& baseline) { return differences(baseline, true); }
Uncommitted find_unstaged(const Baseline& baseline) { return differences(baseline, false); }

}  // namespace verigate::runner
