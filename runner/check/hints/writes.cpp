#include <unistd.h>

#include <algorithm>

#include <re2/re2.h>

#include "runner/check/hints/guesses.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner::hints {
namespace {

/// The entry of `folder` that holds `path`.
fs::path top_below(const fs::path& folder, const fs::path& path) {
  return path == folder ? path : folder / *path.lexically_relative(folder).begin();
}

/// Under Landlock, the host's temporary folders are closed and nothing takes their place.
Guess fixed_temporary_path(const fs::path& path, const FailedCommand& failed) {
  const sandbox::Rules rules = rules_of(failed.policy);
  const sandbox::PathRule* rule = enclosing(rules, path);
  if (rule == nullptr || rule->access != Access::kPrivate) return std::nullopt;
  const bool is_shared = rule->path == "/tmp" || rule->path == "/var/tmp";
  if (!is_shared && is_on_host(path)) return std::nullopt;
  // A missing path under 'writable' is made a folder.
  const fs::path top = is_shared ? top_below(rule->path, path) : path.parent_path();
  return Hint{Denial::kFileWrite,
              "the landlock sandbox has no private " + shown(rule->path, failed) +
                  ". Use $TMPDIR and $HOME, or list " +
                  shown(top != path || is_on_host(top) ? top : rule->path, failed) +
                  " under 'writable'."};
}

/// The cache or store that holds `path`, where opening the one file would not get a tool far.
std::optional<fs::path> store_around(const fs::path& path, const FailedCommand& failed) {
  const sandbox::Rules rules = rules_of(failed.policy);
  const sandbox::PathRule* rule = enclosing(rules, path);
  if (rule == nullptr || rule->access != Access::kThrowaway) return std::nullopt;
  const fs::path top = top_below(rule->path, path);
  const bool holds_many = rule->path.filename() == ".cache" ||
                          rule->path == sandbox::value_of(failed.host, "XDG_CACHE_HOME") ||
                          is_on_host(rule->path / ".git");
  return holds_many || top.filename() == "lfs" ? top : rule->path;
}

Hint read_only_place(const fs::path& path, const FailedCommand& failed) {
  const std::string what = shown(path, failed);
  const auto store = store_around(path, failed);
  if (store && is_on_host(*store / "HEAD") && is_on_host(*store / "objects"))
    return {Denial::kFileWrite,
            what +
                " is git's, and read-only because this sandbox has no overlay "
                "for it. Work in a clone under $TMPDIR, or see 'verigate doctor'."};
  if (store && !os::is_within(path, failed.workspace))
    return {Denial::kFileWrite,
            what + " is read-only because this sandbox has no overlay for it. List " +
                shown(*store, failed) + " under 'writable'."};
  if (!os::is_within(path, failed.workspace))
    return {Denial::kFileWrite,
            what + " is read-only for checks. List it, or its folder, under 'writable'."};
  return {Denial::kFileWrite, what + " is read-only because of " +
                                  (failed.read_only ? "'workspace: read-only'." : "'deny-write'.")};
}

}  // namespace

Guess refused_write(const FailedCommand& failed) {
  const bool mounts = failed.enforces(Guarantee::kNestedRules);
  std::string lines = lines_with(failed, mounts ? R"((?i:read-only file system)|\bEROFS\b)"
                                                : R"((?i:permission denied)|\bEACCES\b)");
  if (lines.empty()) return std::nullopt;
  // Landlock's stand-in for the home has gone. It had each place at its own path, below this.
  static const RE2 kStandIn(R"((?:/var/tmp|/tmp|/dev/shm)/\.verigate-\w{6}/h/)");
  RE2::GlobalReplace(&lines, kStandIn, "/");
  std::vector<fs::path> paths = paths_in(lines, failed);
  // The program that complains is often named first.
  std::erase_if(paths, [&](const fs::path& path) {
    const Access given = access_of(failed.policy, path);
    const bool is_program = access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path) &&
                            !os::is_within(path, failed.workspace);
    return given == Access::kWritable ||
           (mounts ? given == Access::kPrivate : os::is_within(path, failed.workspace)) ||
           is_program || path.native().find("/.verigate-") != std::string::npos;
  });
  if (paths.empty() && mounts)
    return Hint{Denial::kFileWrite,
                "the check wrote to a read-only place. List it under 'writable'."};
  if (paths.empty()) return std::nullopt;
  // What a new symlink was to say may be named before the link.
  std::ranges::stable_partition(paths, [&](const fs::path& path) {
    return access_of(failed.policy, path) == Access::kThrowaway;
  });
  const Access given = access_of(failed.policy, paths.front());
  if (given == Access::kPrivate) return fixed_temporary_path(paths.front(), failed);
  return sandbox::shows_host(given) ? std::optional(read_only_place(paths.front(), failed))
                                    : std::nullopt;
}

Guess read_only_cache(const FailedCommand& failed) {
  const bool is_gradle = says(failed, "Could not initialize native services");
  if (failed.enforces(Guarantee::kNestedRules) ||
      !(is_gradle || says(failed, "attempt to write a readonly database")))
    return std::nullopt;
  return Hint{Denial::kFileWrite,
              std::string("the landlock sandbox shows caches and toolchains read-only. List ") +
                  (is_gradle ? "'~/.gradle'" : "the tool's folder, such as one in '~/.cache',") +
                  " under 'writable'."};
}

}  // namespace verigate::runner::hints
