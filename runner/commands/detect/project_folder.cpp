#include "runner/commands/detect/project_folder.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <re2/re2.h>

#include "runner/base/files.hpp"
#include "runner/fingerprint/ignore_list.hpp"

namespace verigate::runner::detect {
namespace {

bool is_there(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path, absent);
}

std::string text_at(const fs::path& file) {
  constexpr std::size_t kMaxFileBytes = std::size_t{1} << 20U;
  try {
    return read_named_file(file, kMaxFileBytes);
  } catch (const std::system_error&) {
    return "";
  }
}

Words paths_below(const std::set<std::string>& paths, const std::string& below,
                  const std::string& pattern) {
  const RE2 wanted(pattern);
  Words found;
  for (auto at = paths.upper_bound(below); at != paths.end() && at->starts_with(below); ++at) {
    std::string path = at->substr(below.size());
    if (RE2::FullMatch(path, wanted)) found.push_back(std::move(path));
  }
  return found;
}

}  // namespace

struct ProjectFolder::Listing {
  fs::path top;
  std::set<std::string> sources;
  std::set<std::string> repositories;
  std::map<std::string, IgnoreList> ignore_files;

  /// By the nearest ignore file that speaks of the path itself.
  [[nodiscard]] bool ignores(std::string path) const {
    const bool is_folder = path.ends_with('/');
    if (is_folder) path.pop_back();
    for (std::string folder = place_of(path).first;; folder = place_of(folder).first) {
      const auto list = ignore_files.find(folder);
      const auto verdict =
          list == ignore_files.end() ? std::nullopt : list->second.verdict(path, is_folder);
      if (verdict || folder.empty()) return verdict.value_or(false);
    }
  }

  /// Gives the folders in it that hold more sources.
  Words add(const std::string& folder) {
    static const RE2 kPlainName(R"([\w@\pL][\w\pL\pM.@+ -]*)");
    if (const std::string rules = text_at(top / folder / ".gitignore"); !rules.empty())
      ignore_files.emplace(folder, IgnoreList(folder, lines_of_ignore_file(rules)));
    Words inner;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(top / folder, absent)) {
      const std::string name = entry.path().filename();
      const bool is_folder = !entry.is_symlink(absent) && entry.is_directory(absent);
      const std::string path = folder + name + (is_folder ? "/" : "");
      if (!RE2::FullMatch(name, kPlainName) || name == "node_modules" || ignores(path)) continue;
      if (is_folder && is_there(entry.path() / ".git")) {
        repositories.insert(path);
      } else if (!is_folder || !is_generated(entry.path())) {
        sources.insert(path);
        if (is_folder) inner.push_back(path);
      }
    }
    return inner;
  }

  static bool is_generated(const fs::path& folder) {
    return std::ranges::any_of(
        Words{"pyvenv.cfg", "CMakeCache.txt", "meson-private", "CACHEDIR.TAG"},
        [&](const std::string& sign) { return is_there(folder / sign); });
  }
};

ProjectFolder::ProjectFolder(const fs::path& top) {
  // Breadth first, so that in a huge tree it is the deepest files that go unseen.
  constexpr std::size_t kMostSources = 100'000;
  Listing listing = {.top = top};
  Words folders = {""};
  for (std::size_t i = 0; i < folders.size() && listing.sources.size() < kMostSources; ++i) {
    const Words inner = listing.add(folders[i]);
    folders.insert(folders.end(), inner.begin(), inner.end());
  }
  listing_ = std::make_shared<const Listing>(std::move(listing));
}

ProjectFolder ProjectFolder::inner(const std::string& folder) const {
  ProjectFolder other = *this;
  other.below_ += folder;
  return other;
}

ProjectFolder ProjectFolder::top() const {
  ProjectFolder other = *this;
  other.below_.clear();
  return other;
}

fs::path ProjectFolder::path() const { return listing_->top / below_; }

bool ProjectFolder::has(const std::string& name) const { return is_there(path() / name); }

std::string ProjectFolder::text(const std::string& name) const { return text_at(path() / name); }

bool ProjectFolder::says(const std::string& name, const std::string& pattern) const {
  return contains(text(name), pattern);
}

bool ProjectFolder::any_says(const Words& files, const std::string& pattern) const {
  const RE2 wanted(pattern, RE2::Latin1);
  return std::ranges::any_of(
      files, [&](const std::string& file) { return RE2::PartialMatch(text(file), wanted); });
}

Words ProjectFolder::those_present(Words names) const {
  std::erase_if(names, [&](const std::string& name) { return !has(name); });
  return names;
}

Words ProjectFolder::names(const std::string& folder, const std::string& pattern) const {
  const RE2 wanted(pattern);
  Words found;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(path() / folder, absent)) {
    const std::string name = entry.path().filename();
    if (RE2::FullMatch(name, wanted)) found.push_back(folder + name);
  }
  std::ranges::sort(found);
  return found;
}

Words ProjectFolder::sources(const std::string& pattern) const {
  return paths_below(listing_->sources, below_, pattern);
}

Words ProjectFolder::own(const std::string& pattern) const {
  static const RE2 kForeign(std::string("(?:^|/)(?:") + kVendored + "|" + kTestData + ")/");
  Words found = sources(pattern);
  std::erase_if(found, [](const std::string& file) { return RE2::PartialMatch(file, kForeign); });
  return found;
}

Words ProjectFolder::folders_with(const std::string& pattern) const {
  std::set<std::string> folders;
  for (const std::string& file : own("(?:.*/)?(?:" + pattern + ")"))
    folders.insert(place_of(file).first);
  return {folders.begin(), folders.end()};
}

Words ProjectFolder::repositories() const {
  return paths_below(listing_->repositories, below_, ".*");
}

bool ProjectFolder::git_ignores(const std::string& path) const {
  for (std::string rest = below_ + path; !rest.empty(); rest = place_of(rest).first) {
    if (listing_->ignores(rest)) return true;
  }
  return false;
}

bool matches(const std::string& text, const std::string& pattern) {
  return RE2::FullMatch(text, RE2(pattern, RE2::Latin1));
}

bool contains(const std::string& text, const std::string& pattern) {
  return RE2::PartialMatch(text, RE2(pattern, RE2::Latin1));
}

Words captures(const std::string& text, const std::string& pattern) {
  const RE2 wanted(pattern, RE2::Latin1);
  re2::StringPiece rest(text);
  Words found;
  std::size_t left = rest.size();
  // A match of nothing would be found for ever.
  for (std::string word; RE2::FindAndConsume(&rest, wanted, &word) && rest.size() < left;) {
    found.push_back(word);
    left = rest.size();
  }
  return found;
}

std::string plain_path(const std::string& folder) {
  if (folder.empty()) return ".";
  return folder.ends_with('/') ? folder.substr(0, folder.size() - 1) : folder;
}

}  // namespace verigate::runner::detect
