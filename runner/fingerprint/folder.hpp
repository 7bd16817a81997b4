#pragma once

#include <span>

#include "runner/fingerprint/coverage.hpp"
#include "runner/fingerprint/known_files.hpp"
#include "runner/fingerprint/tree.hpp"

namespace verigate::runner {

// One folder of a walk, and which of its entries count. Several threads may work on one each.

enum class Standing : std::uint8_t {
  kTracked,
  kSubmodule,
  kUntracked,
  kIgnored,         ///< So are the next two.
  kStray,           ///< Ignored by the gate's rules, and not by git's.
  kLocallyIgnored,  ///< By rules outside the tree alone.
};

struct Folder {
  std::string path;
  Layers layers;
  const Scope* scope = nullptr;
  std::vector<const IgnoreList*> lists;  ///< Of its own repository, innermost first.
  bool ignored = false;                  ///< Entered only for the tracked files in it.
  bool is_submodule = false;

  Listed listing;
  std::vector<TreeEntry> entries;   ///< In git's order.
  std::vector<Standing> standings;  ///< One for each entry.
};

std::span<const git::Entry> tracked_below(const Scope& scope, std::string_view folder);

/// Fills in the listing and the entries. Throws std::system_error.
void list_entries(const Tree& tree, const KnownFiles& known, Folder& folder);

/// Fills in the standings. `overrides` are the Coverage's.
void judge_entries(const std::vector<IgnoreList>& overrides, Folder& folder);

}  // namespace verigate::runner
