#include <dirent.h>

#include <algorithm>
#include <array>
#include <deque>

#include "runner/base/files.hpp"
#include "runner/isolation/workspace_rules.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kBudget = 10'000;  // In entries.
constexpr std::size_t kCostOfOpening = 40;
constexpr off_t kMaxFolderBytes = 65536;  // About 2,000 entries.

constexpr std::array<std::string_view, 14> kToolFolders = {
    "node_modules", "site-packages", "dist-packages", "vendor",          "venv",
    ".venv",        ".tox",          ".nox",          "__pycache__",     ".git",
    ".gradle",      ".yarn",         ".terraform",    "bower_components"};

// Files that mark a build folder. It is not searched, since a build reads its own test keys.
constexpr std::array kBuildMarks = {"CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg",
                                    "conda-meta",     "maven-status", "build.ninja"};

std::string_view name_in(std::string_view path) { return path.substr(folder_of(path).size()); }

bool suggests_secret(std::string_view name) {
  if (name == "cacert.pem" || name == "ca-bundle.pem") return false;
  return name == ".env" || name.starts_with(".env.") || name.ends_with(".pem") ||
         name.ends_with(".key") || name == "id_rsa" || name == "credentials.json";
}

std::vector<os::FolderEntry> entries_to_search(int root, const std::string& folder) {
  try {
    const os::Fd opened = open_folder(root, folder);
    const auto has = [&](const char* name) { return status_at(opened.get(), name).has_value(); };
    if (std::ranges::any_of(kBuildMarks, has)) return {};
    if (status_at(opened.get(), "")->st_size <= kMaxFolderBytes)
      return os::list_folder(opened.get());
    return {{".env", DT_REG}, {"id_rsa", DT_REG}, {"credentials.json", DT_REG}};
  } catch (const std::system_error&) {
    return {};  // A check cannot open the folder either.
  }
}

}  // namespace

std::set<fs::path> find_secret_files(const Baseline& baseline, const fs::path& root) {
  std::set<fs::path> found;
  const auto consider = [&](const std::string& path) {
    if (!suggests_secret(name_in(path)) || baseline.snapshot.find(path) != nullptr) return;
    // A symlink is followed, unless it leads to a covered file, which must not seem changed.
    const auto real = os::real_path(root / path);
    if (real && fs::is_regular_file(*real) &&
        baseline.snapshot.find(real->lexically_relative(root).native()) == nullptr)
      found.insert(*real);
  };
  std::ranges::for_each(baseline.snapshot.ignored_files, consider);
  std::deque<std::string> pending(baseline.snapshot.ignored_folders.begin(),
                                  baseline.snapshot.ignored_folders.end());
  for (std::size_t spent = 0; spent < kBudget && !pending.empty(); pending.pop_front()) {
    const std::string_view folder = pending.front();
    if (std::ranges::count(kToolFolders, name_in(folder.substr(0, folder.size() - 1))) > 0)
      continue;
    const auto entries = entries_to_search(baseline.root.get(), pending.front());
    spent += kCostOfOpening + entries.size();
    for (const os::FolderEntry& entry : entries) {
      const std::string path = pending.front() + entry.name;
      entry.type == DT_DIR ? pending.push_back(path + "/") : consider(path);
    }
  }
  return found;
}

}  // namespace verigate::runner
