#include "runner/workspace/tree_glob.hpp"

#include <dirent.h>
#include <fnmatch.h>

#include <map>
#include <set>
#include <system_error>

#include "runner/base/signals.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

class Search {
 public:
  Search(const Tree& tree, const std::string& folder, const std::string& pattern)
      : tree_(tree),
        names_(sandbox::os::split(folder + pattern, '/')),
        literals_(sandbox::os::split(folder, '/').size()) {
    std::erase(names_, ".");
    if (names_.back() == "**") names_.emplace_back("*");
  }

  void visit(const std::string& folder, Layers layers, std::size_t step) {
    throw_if_interrupted();
    if (!visited_.emplace(folder, step).second) return;
    const bool any_depth = step >= literals_ && names_[step] == "**";
    if (any_depth) visit(folder, layers, step + 1);
    for (const TreeEntry& entry : candidates(folder, layers, step)) {
      if (entry.name == ".git") continue;
      if (step + 1 == names_.size()) {
        found.emplace(folder + entry.name, entry);
      } else if (entry.type == DT_DIR && !(any_depth && entry.name == "node_modules")) {
        visit(folder + entry.name + "/", entry.layers, any_depth ? step : step + 1);
      }
    }
  }

  std::map<std::string, TreeEntry> found;

 private:
  [[nodiscard]] std::vector<TreeEntry> candidates(const std::string& folder, Layers layers,
                                                  std::size_t step) const {
    const std::string& name = names_[step];
    try {
      if (step < literals_ || name.find_first_of("*?[") == std::string::npos) {
        const auto entry = tree_.find(folder, layers, name);
        return entry ? std::vector{*entry} : std::vector<TreeEntry>();
      }
      std::vector<TreeEntry> entries = tree_.list(folder, layers);
      std::erase_if(entries, [&](const TreeEntry& entry) {
        return entry.name != name && fnmatch(name.c_str(), entry.name.c_str(), FNM_PERIOD) != 0;
      });
      return entries;
    } catch (const std::system_error&) {
      return {};
    }
  }

  const Tree& tree_;
  std::vector<std::string> names_;
  std::size_t literals_;
  std::set<std::pair<std::string, std::size_t>> visited_;
};

}  // namespace

std::map<std::string, TreeEntry> find_in_tree(const Tree& tree, const std::string& folder,
                                              const std::string& pattern) {
  Search search(tree, folder, pattern);
  search.visit("", tree.top(), 0);
  return std::move(search.found);
}

}  // namespace verigate::runner
