#include "runner/check/locate.hpp"

#include <map>
#include <memory>

#include "runner/base/files.hpp"

namespace verigate::runner {

Locate locator(const Snapshot& files, const fs::path& root, const fs::path& cwd) {
  const auto by_name = std::make_shared<std::multimap<std::string_view, std::string_view>>();
  return [&files, root, cwd, by_name](const std::string& named) -> std::optional<std::string> {
    std::string direct = (cwd / named).lexically_normal().lexically_relative(root);
    if (files.find(direct) != nullptr) return direct;
    if (named.starts_with('/')) return std::nullopt;
    if (by_name->empty()) {
      for (const File& file : files.files)
        by_name->emplace(std::string_view(file.path).substr(folder_of(file.path).size()),
                         file.path);
    }
    const fs::path ending = ("/" / fs::path(named)).lexically_normal();
    std::vector<std::string> candidates;
    const auto [first, last] = by_name->equal_range(ending.filename().native());
    for (auto entry = first; entry != last; ++entry) {
      if (("/" + std::string(entry->second)).ends_with(ending.native()))
        candidates.emplace_back(entry->second);
    }
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
  };
}

}  // namespace verigate::runner
