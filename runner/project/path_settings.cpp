#include "runner/project/path_settings.hpp"

#include <glob.h>

#include <algorithm>
#include <span>

#include "runner/fingerprint/glob.hpp"

namespace verigate::runner {
namespace {

using matrix::in_quotes;
using matrix::MatrixError;
using matrix::PathSetting;

PathPattern pattern_of(const std::string& text, const Workspace& workspace) {
  if (text.starts_with('/')) return {"/", text.substr(1)};
  return {workspace.real_root() / workspace.matrix_folder, text};
}

PathPattern in_checkout(const PathPattern& pattern, const Workspace& workspace) {
  const fs::path path = (pattern.base / pattern.rest).lexically_normal();
  if (!workspace.original || !os::is_within(path, workspace.real_root())) return pattern;
  return {workspace.root, path.lexically_relative(workspace.real_root())};
}

PathPattern pattern_of(const PathSetting& setting, const Workspace& workspace,
                       const Environment& env) {
  const std::string& text = setting.text;
  if (!text.starts_with('~')) return in_checkout(pattern_of(text, workspace), workspace);
  const auto home = sandbox::home_of(env);
  if (!home)
    throw MatrixError(setting.where, "there is no home folder for " + in_quotes(text), "Set HOME.");
  return in_checkout({*home, "." + text.substr(1)}, workspace);
}

os::Resolved grant(const fs::path& path, const PathSetting& setting, const Workspace& workspace) {
  const auto resolved = os::follow(path);
  // A pull request could add a symlink in the workspace, to open any path to checks.
  const auto is_in_workspace = [&](const auto& link) {
    return os::is_within(link.first, workspace.root);
  };
  if (!resolved || (std::ranges::any_of(resolved->links, is_in_workspace) &&
                    !os::is_within(resolved->path, workspace.root))) {
    throw MatrixError(setting.where,
                      in_quotes(setting.text) + " leaves the workspace through a symlink",
                      "Name the place that it leads to.");
  }
  const fs::path& real = resolved->path;
  if (real == "/" || real == "/dev" || os::is_within(real, "/proc") ||
      os::is_within(real, "/dev")) {
    throw MatrixError(setting.where, in_quotes(setting.text) + " would undo the sandbox",
                      "Name a narrower path, outside /proc and /dev.");
  }
  return *resolved;
}

/// By changing a symlink in a writable folder, a check could choose what the next run is granted.
void refuse_movable_links(const os::Resolved& granted, const PathSetting& setting,
                          const std::vector<os::Resolved>& writable) {
  for (const auto& link : granted.links) {
    const auto holds_it = [&](const os::Resolved& folder) {
      return os::is_within(link.first, folder.path) && !os::is_within(granted.path, folder.path);
    };
    if (std::ranges::any_of(writable, holds_it)) {
      throw MatrixError(
          setting.where,
          in_quotes(setting.text) + " is reached through a symlink that checks can change",
          "Name the place that it leads to.");
    }
  }
}

}  // namespace

fs::path from_matrix_folder(const std::string& text, const Workspace& workspace) {
  const auto [base, rest] = in_checkout(pattern_of(text, workspace), workspace);
  return base / rest;
}

std::set<fs::path> expand(const PathPattern& pattern) {
  std::set<fs::path> paths;
  std::error_code absent;
  // A real name may hold wildcard characters, so the literal path counts too.
  if (fs::exists(fs::symlink_status(pattern.base / pattern.rest, absent)))
    paths.insert(pattern.base / pattern.rest);
  if (pattern.rest.find_first_of("*?[") == std::string::npos) return paths;
  glob_t found{};
  const std::string text =
      literal_pattern(pattern.base.relative_path().native()) + "/" + pattern.rest;
  if (glob(text.c_str(), GLOB_PERIOD | GLOB_NOSORT, nullptr, &found) != 0) return paths;
  const auto dots = [](const fs::path& path) {
    return std::ranges::count_if(path,
                                 [](const fs::path& name) { return name == "." || name == ".."; });
  };
  for (const fs::path match : std::span(found.gl_pathv, found.gl_pathc)) {
    // A wildcard also matches the entries "." and "..".
    if (dots(match) == dots(pattern.base / pattern.rest)) paths.insert(match);
  }
  globfree(&found);
  return paths;
}

CheckPaths resolve_paths(const matrix::Paths& paths, const Workspace& workspace,
                         const Environment& env) {
  CheckPaths resolved;
  for (const PathSetting& setting : paths.writable) {
    const PathPattern pattern = pattern_of(setting, workspace, env);
    resolved.writable.push_back(grant(pattern.base / pattern.rest, setting, workspace));
  }
  for (std::size_t i = 0; i < paths.writable.size(); ++i)
    refuse_movable_links(resolved.writable[i], paths.writable[i], resolved.writable);
  for (const PathSetting& setting : paths.readable) {
    for (const fs::path& path : expand(pattern_of(setting, workspace, env))) {
      refuse_movable_links(resolved.readable.emplace_back(grant(path, setting, workspace)), setting,
                           resolved.writable);
    }
  }
  for (const PathSetting& setting : paths.deny_write)
    resolved.deny_write.push_back(pattern_of(setting, workspace, env));
  for (const PathSetting& setting : paths.deny_read) {
    for (const fs::path& path :
         expand(resolved.deny_read.emplace_back(pattern_of(setting, workspace, env)))) {
      if (!os::is_within(workspace.real_root(), os::real_path(path).value_or(""))) continue;
      throw MatrixError(setting.where,
                        in_quotes(setting.text) + " holds the workspace, which checks must read",
                        "Name a narrower path.");
    }
  }
  return resolved;
}

}  // namespace verigate::runner
