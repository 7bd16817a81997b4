#include "runner/git/location.hpp"

#include <unistd.h>

#include <climits>

#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner::git {
namespace {

bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

std::string small_file(const fs::path& path) {
  std::error_code absent;
  if (!fs::is_regular_file(path, absent)) return "";
  const std::string text = read_named_file(path, std::size_t{4} * PATH_MAX);
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

std::optional<Location> locate(const fs::path& root, const fs::path& git_dir) {
  const auto real = os::real_path(git_dir);
  if (!real || !is_there(*real / "HEAD")) return std::nullopt;
  const auto common = os::real_path(*real / small_file(*real / "commondir"));
  if (!common || !is_there(*common / "objects")) return std::nullopt;
  return Location{
      .root = root, .git_dir = *real, .common_dir = *common, .index_file = *real / "index"};
}

std::optional<Location> search_upwards(const fs::path& start) {
  for (fs::path folder = start;; folder = folder.parent_path()) {
    if (auto found = locate_at(folder)) return found;
    std::error_code absent;
    const fs::path marker = folder / ".git";
    // Taking this for a plain folder would skip the test for uncommitted changes.
    if (fs::is_regular_file(marker, absent) ||
        (is_there(marker) && access(marker.c_str(), X_OK) != 0)) {
      throw Failure(ExitCode::kRefused, named(marker) + " does not lead to a readable repository",
                    "Make the repository it names available, or run 'git worktree repair'.");
    }
    if (!folder.has_relative_path()) return std::nullopt;
  }
}

std::optional<Location> from_variables(const fs::path& start, const Environment& env) {
  const std::string git_dir = sandbox::value_of(env, "GIT_DIR");
  const std::string work_tree = sandbox::value_of(env, "GIT_WORK_TREE");
  const auto root = os::real_path(work_tree.empty() ? "." : work_tree);
  if (git_dir.empty() || !root || !os::is_within(start, *root)) return std::nullopt;
  auto location = locate(*root, git_dir);
  // A server's hooks run inside the git directory, which is no work tree.
  return location && !os::is_within(*root, location->git_dir) ? location : std::nullopt;
}

}  // namespace

std::optional<Location> locate_at(const fs::path& root) {
  constexpr std::string_view kPointer = "gitdir: ";
  const std::string text = small_file(root / ".git");
  return locate(root, root / (text.starts_with(kPointer) ? text.substr(kPointer.size()) : ".git"));
}

std::optional<Location> discover(const fs::path& start, const Environment& env) {
  std::optional<Location> location = search_upwards(start);
  if (auto given = from_variables(start, env)) {
    const bool outranks =
        location && env.contains("GIT_WORK_TREE") && os::is_within(given->root, location->root);
    if (!location || outranks) location = std::move(given);
  }
  const fs::path index = sandbox::value_of(env, "GIT_INDEX_FILE");
  if (!location || index.empty()) return location;
  // Git gives a relative path from the top of the work tree.
  const auto real = os::real_path(location->root / index);
  if (real && real->parent_path() == location->git_dir) location->index_file = *real;
  return location;
}

fs::path index_being_committed(const Location& location, const Environment& env) {
  const fs::path given = sandbox::value_of(env, "GIT_INDEX_FILE");
  const auto hooked = given.empty() ? std::nullopt : discover(fs::current_path(), env);
  if (!hooked || hooked->git_dir != location.git_dir) return location.index_file;
  if (const auto real = os::real_path(location.root / given)) return *real;
  if (given == ".git/index" || given == location.git_dir / "index") return location.index_file;
  throw Failure(ExitCode::kRefused, "GIT_INDEX_FILE names " + named(given) + ", which is not there",
                "Unset it.");
}

std::optional<Location> locate_bare(const fs::path& git_dir) {
  auto location = locate(git_dir, git_dir);
  if (location) location->root = location->git_dir;
  return location;
}

std::optional<Location> discover_objects(const fs::path& start, const Environment& env) {
  if (auto bare =
          is_there(start / "refs") && !is_there(start / ".git") ? locate_bare(start) : std::nullopt)
    return bare;
  if (auto found = discover(start, env)) return found;
  return env.contains("GIT_DIR") ? locate_bare(env.at("GIT_DIR")) : std::nullopt;
}

std::vector<fs::path> alternates_of(const Location& location) {
  const fs::path objects = location.common_dir / "objects";
  std::vector<fs::path> stores;
  for (const std::string& line : os::split(small_file(objects / "info/alternates"), '\n')) {
    if (const auto store = os::real_path(objects / line)) stores.push_back(*store);
  }
  return stores;
}

}  // namespace verigate::runner::git
