// What a clean run checks: a commit in a private repository, and one for each of its submodules.

#pragma once

#include <deque>

#include "runner/fingerprint/baseline.hpp"
#include "runner/git/private_repository.hpp"
#include "runner/project/matrix_source.hpp"
#include "runner/workspace/edits.hpp"

namespace verigate::runner {

/// The flags that ask for a clean run.
struct SourceChoice {
  bool clean = false;
  bool staged = false;
  std::optional<std::string> commit;
  std::optional<std::string> merge;  ///< The base.
  const Edits* edits = nullptr;      ///< For `fix`: they are laid over the worktree's files.

  /// Whether the files and the matrix come from git, and not from the worktree.
  [[nodiscard]] bool is_stored() const { return staged || commit || merge; }
};

inline constexpr std::string_view kAttributesFile = ".gitattributes";

/// One repository's share of the files.
struct Part {
  std::string folder;  ///< Empty, or ending in '/'.
  git::PrivateRepository repository;
  std::vector<git::Entry> entries;  ///< Sorted, by their paths below `folder`.

  /// Those that have this name, in any folder.
  [[nodiscard]] std::vector<git::Entry> entries_named(std::string_view name) const;
  [[nodiscard]] git::Settings settings(const Environment& env) const;
  /// Of each of these paths below `folder`.
  [[nodiscard]] std::vector<git::Attributes> attributes(
      const std::vector<std::string>& paths) const;
};

struct Source {
  std::deque<Part> parts;  ///< Each before its submodules.
  std::string kind;        ///< As in the record.
  std::string title;       ///< Such as "the index".
  std::string tree;
  std::optional<std::string> commit;  ///< If the user's repository has one for these files.
  bool dirty = false;                 ///< Some of the files are uncommitted.

  /// This must outlive the result.
  [[nodiscard]] StoredFiles files() const;
};

// These create the git folders of a checkout at `root`, and no other file of it. They throw Failure
// for what the user can mend, and std::runtime_error for the rest.

/// What `fix` asks of a source of the worktree.
struct Variation {
  const Edits* edits = nullptr;
  bool is_unconverted = false;  ///< The files have the worktree's own bytes, and not a clone's.
};

/// The covered files, as `git add --all` would store them, and the look at them that it rests on.
std::pair<Source, Baseline> source_of_worktree(const Workspace& workspace,
                                               const Variation& variation,
                                               const git::Workshop& workshop, const fs::path& root,
                                               const Progress& progress);

/// For a `choice` that is stored, in the repository that holds `start`.
Source stored_source(const SourceChoice& choice, const fs::path& start,
                     const git::Workshop& workshop, const fs::path& root);

}  // namespace verigate::runner
