#include "runner/isolation/workspace_rules.hpp"

namespace verigate::runner {
namespace {

// Each rule costs a mount in every sandbox.
constexpr std::size_t kMaxRules = 1000;

/// The outermost part of a path that is not one of the folders from the root down to `open`.
std::string_view outermost_closed(std::string_view path, std::string_view open) {
  std::size_t end = path.find('/');
  while (end != std::string_view::npos && open.starts_with(path.substr(0, end + 1)))
    end = path.find('/', end + 1);
  return path.substr(0, end);
}

}  // namespace

std::vector<sandbox::PathRule> read_only_rules(const Snapshot& snapshot, const fs::path& root,
                                               const fs::path& cwd) {
  const std::string open = cwd.lexically_relative(root).native() + "/";
  std::set<std::string_view> closed;
  for (std::size_t i = 0; i < snapshot.files.size();) {
    const std::string& path = snapshot.files[i].path;
    const std::size_t size = closed.insert(outermost_closed(path, open)).first->size();
    i +=
        size == path.size() ? 1 : snapshot.below(std::string_view(path).substr(0, size + 1)).size();
  }

  std::vector<sandbox::PathRule> rules;
  const bool close_all = closed.size() > kMaxRules;
  if (close_all) {
    closed.clear();
    rules.push_back({root, sandbox::Access::kReadOnly});
  }
  for (const std::string_view path : closed)
    rules.push_back({root / path, sandbox::Access::kReadOnly});

  for (const std::string& folder : snapshot.ignored_folders) {
    const bool is_closed = close_all || closed.contains(outermost_closed(folder, open));
    // Every Python package has a __pycache__. Python works without, so none gets a rule.
    if (!is_closed || folder.ends_with("__pycache__/") || !snapshot.below(folder).empty()) continue;
    if (rules.size() == 2 * kMaxRules) break;
    rules.push_back({.path = (root / folder).parent_path(),
                     .access = sandbox::Access::kWritable,
                     .optional = true});
  }
  return rules;
}

}  // namespace verigate::runner
