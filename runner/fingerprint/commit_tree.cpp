#include <algorithm>

#include "runner/fingerprint/conversion.hpp"
#include "runner/fingerprint/uncommitted.hpp"

namespace verigate::runner {
namespace {

/// False if a file's id cannot be told.
bool add_changed(const Baseline& baseline, const git::Repository& repository,
                 const std::vector<std::string>& paths, std::vector<git::Entry>& files) {
  const std::vector<git::Attributes> attributes = repository.reader->attributes(paths);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (needs_a_program(attributes.at(i))) return false;
    const File& file = *baseline.snapshot.find(paths[i]);
    files.push_back({file.path, file.mode,
                     converted_id(baseline.root.get(), file, attributes[i], repository.settings)});
  }
  return true;
}

}  // namespace

std::optional<std::string> tree_when_committed(const Baseline& baseline,
                                               const Uncommitted& uncommitted) {
  const auto& repository = baseline.coverage.scopes.at("").repository;
  if (!repository) return std::nullopt;
  for (const auto& [folder, scope] : baseline.coverage.scopes) {
    const auto is_unlike_here = [&](const git::Entry& entry) {
      if (!entry.skip_worktree && scope.repository->settings.file_mode) return false;
      const File* file = baseline.snapshot.find(scope.folder + entry.path);
      return file == nullptr ? entry.skip_worktree
                             : !scope.repository->settings.file_mode && file->mode != entry.mode;
    };
    if (scope.repository && std::ranges::any_of(scope.repository->index, is_unlike_here))
      return std::nullopt;
  }
  if (uncommitted.empty() && repository->head)
    return repository->reader->resolve(*repository->head + "^{tree}");

  std::vector<git::Entry> files;
  std::vector<std::string> changed;
  for (const auto& [path, how] : uncommitted) {
    if (!baseline.coverage.scope_of(path).folder.empty()) return std::nullopt;
    const auto submodule = baseline.coverage.scopes.find(path + "/");
    if (submodule != baseline.coverage.scopes.end()) {
      files.push_back({path, git::Mode::kSubmodule,
                       receipts::parse_digest(submodule->second.repository->head.value_or(""))
                           .value_or(Digest{})});
    } else if (baseline.snapshot.find(path) != nullptr) {
      changed.push_back(path);
    }
  }
  for (const git::Entry& entry : repository->index) {
    if (!uncommitted.contains(entry.path)) files.push_back(entry);
  }
  if (!add_changed(baseline, *repository, changed, files)) return std::nullopt;
  std::ranges::sort(files, {}, &git::Entry::path);
  return repository->tree_of(files);
}

}  // namespace verigate::runner
