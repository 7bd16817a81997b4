#include "sandbox/toolchains.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include <re2/re2.h>

#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/fd.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/os/split.hpp"
#include "sandbox/path_rules.hpp"
#include "sandbox/system_links.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::array kToolsInHome = {
    ".cache",       ".ccache",         ".cmake",     ".conan2", ".pyenv",
    ".virtualenvs", ".conda/envs",     ".cargo",     ".rustup", ".nvm",
    ".npm",         ".volta",          ".bun",       ".deno",   ".yarn",
    ".node-gyp",    ".pnpm-store",     ".m2",        ".gradle", ".ivy2",
    ".sbt",         ".jdks",           ".sdkman",    "go",      "sdk",
    ".asdf",        ".proto",          ".pixi",      ".rye",    ".nodenv",
    ".goenv",       ".jenv",           ".rbenv",     ".rvm",    ".gem",
    ".dotnet",      ".nuget/packages", ".ghcup",     ".opam",   ".pub-cache",
    ".local/lib",   ".local/include",  ".local/pipx"};
constexpr std::array kInData = {"uv/python", "uv/tools", "pipx", "virtualenvs", "hatch",
                                "pnpm",      "fnm",      "mise", "gem",         "direnv/allow"};
// What the user has told mise to trust.
constexpr std::array kInState = {"mise"};
constexpr std::array kInConfig = {"ccache", "go/env", "mise", "git/ignore", "git/attributes"};

// Tools look for these in every folder above the one they start in.
constexpr std::array kSelectors = {".python-version",     ".tool-versions",     ".nvmrc",
                                   ".node-version",       ".ruby-version",      ".java-version",
                                   ".mise.toml",          "mise.toml",          "rust-toolchain",
                                   "rust-toolchain.toml", ".cargo/config.toml", "go.work"};

/// Variables that name a folder which tools write to, and which is read-only outside the home.
bool names_a_cache(const std::string& variable) {
  static const RE2 kCache(
      "XDG_CACHE_HOME|CCACHE_(?:TEMP)?DIR|(?:CARGO|RUSTUP|GRADLE_USER)_HOME|CARGO_TARGET_DIR|"
      "GO(?:PATH|CACHE|MODCACHE|TMPDIR)|PYENV_ROOT|PYTHONPYCACHEPREFIX|(?i:npm_config_cache)|(?:UV|"
      "PIP)_CACHE_DIR");
  return RE2::FullMatch(variable, kCache);
}

/// Variables that name a place where more than tools is kept.
bool names_a_store(const std::string& variable) {
  static const RE2 kStore(
      "HOME|PWD|XDG_(?:CONFIG|DATA)_HOME|CCACHE_BASEDIR|MISE_TRUSTED_CONFIG_PATHS|GIT_.*");
  return RE2::FullMatch(variable, kStore);
}

bool holds_private(const Policy& policy, const fs::path& real) {
  return std::ranges::any_of(policy.paths, [&](const PathRule& rule) {
    return rule.access == Access::kPrivate && os::is_within(rule.path, real);
  });
}

bool is_bin(const fs::path& folder) {
  return folder.filename() == "bin" || folder.filename() == "sbin" ||
         folder.filename() == "shims" || folder.native().ends_with("/node_modules/.bin");
}

/// Programs find their libraries beside the folder they are in. ~/.local holds much else.
void show_installation(Policy& policy, const fs::path& bin) {
  const auto real = os::real_path(bin);
  if (real && is_bin(*real) && real->parent_path().filename() != ".local")
    show(policy, real->parent_path());
  show(policy, bin);
}

void show_program(Policy& policy, const fs::path& program) {
  const auto real = os::real_path(program);
  if (!real || access(real->c_str(), X_OK) != 0 || !fs::is_regular_file(*real)) return;
  if (is_bin(real->parent_path())) show_installation(policy, real->parent_path());
  show(policy, program);
}

void show_path_entry(Policy& policy, const fs::path& folder) {
  show_installation(policy, folder);
  const auto real = os::real_path(folder);
  if (!real) return;
  const bool still_hidden = access_of(policy, *real) == Access::kPrivate;
  if (!still_hidden &&
      (*real == "/usr/bin" || *real == "/usr/sbin" || *real == "/bin" || *real == "/sbin")) {
    for (const std::string& name : links_out_of_system(*real)) show_program(policy, *real / name);
    return;
  }
  const os::Fd opened(open(real->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened) return;
  for (const auto& [name, type] : os::list_folder(opened.get())) {
    if (still_hidden || type == DT_LNK) show_program(policy, *real / name);
  }
}

void show_cache(Policy& policy, const fs::path& workspace, const fs::path& folder) {
  const auto real = os::real_path(folder);
  if (real && !os::is_within(workspace, *real)) take_writes(policy, folder);
}

/// "/a:/b" and "-I/a --x=/b" both name /a and /b.
std::vector<fs::path> paths_in(const std::string& value) {
  static const RE2 kPath(R"((?:^|[\s:;=,]|-[IL])(/[^\s:;,"']+))");
  std::vector<fs::path> paths;
  for (const std::string& entry : os::split(value, ':')) {
    if (entry.starts_with('/') && entry.find(' ') != std::string::npos) paths.emplace_back(entry);
  }
  re2::StringPiece rest(value);
  for (std::string path; RE2::FindAndConsume(&rest, kPath, &path);) paths.emplace_back(path);
  return paths;
}

}  // namespace

void show(Policy& policy, const fs::path& path) {
  const auto resolved = path.is_absolute() ? os::resolve(path) : std::nullopt;
  if (!resolved) return;
  const fs::path& real = resolved->path;
  if (access_of(policy, real) == Access::kPrivate && !holds_private(policy, real)) {
    policy.paths.push_back(
        {real, fs::is_directory(real) ? Access::kThrowaway : Access::kReadOnly, true});
  }
  for (const auto& [link, target] : resolved->links) {
    if (access_of(policy, link) == Access::kPrivate) policy.links.push_back({link, target});
  }
}

void take_writes(Policy& policy, const fs::path& folder) {
  const auto real = os::real_path(folder);
  if (real && access_of(policy, *real) == Access::kReadOnly && !holds_private(policy, *real))
    add_rule(policy, folder, Access::kThrowaway);
}

void show_home_toolchains(Policy& policy, const fs::path& workspace, const Environment& host) {
  const fs::path home = home_of(host).value_or("");
  const auto show_each = [&](const fs::path& folder, const auto& names) {
    for (const char* name : names) show(policy, folder / name);
  };
  show_each(home, kToolsInHome);
  show_each(home, kSelectors);
  // An editor may move these, and the tools that were installed before stay where they are.
  show_each(home / ".local/share", kInData);
  show_each(value_of(host, "XDG_DATA_HOME"), kInData);
  show_each(home / ".config", kInConfig);
  show_each(value_of(host, "XDG_CONFIG_HOME"), kInConfig);
  // A command does not get this variable, so it looks in the usual place.
  for (const char* name : kInState) {
    const fs::path usual = home / ".local/state" / name;
    const fs::path moved = fs::path(value_of(host, "XDG_STATE_HOME")) / name;
    const bool is_moved =
        moved.is_absolute() && os::real_path(moved) != os::real_path(usual) && os::real_path(moved);
    show(policy, is_moved ? moved : usual);
    if (is_moved)
      policy.links.push_back(
          {os::follow(usual.parent_path()).value_or(os::Resolved{}).path / name, moved});
  }
  for (fs::path folder = workspace.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    show_each(folder, kSelectors);
  }
}

std::set<fs::path> version_selectors(const fs::path& workspace, const Environment& env) {
  std::set<fs::path> files;
  const auto add = [&](const fs::path& path) {
    if (access(path.c_str(), F_OK) == 0) files.insert(path);
  };
  const fs::path home = home_of(env).value_or("/");
  for (const char* name : kSelectors) {
    add(home / name);
    for (fs::path folder = workspace; folder.has_relative_path();) {
      folder = folder.parent_path();
      add(folder / name);
    }
  }
  const fs::path config =
      env.contains("XDG_CONFIG_HOME") ? fs::path(env.at("XDG_CONFIG_HOME")) : home / ".config";
  add(config / "go/env");
  for (const char* folder : {"mise", "mise/conf.d"}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(config / folder, absent)) add(entry);
  }
  return files;
}

Environment configured_caches(const Environment& host) {
  static const RE2 kSetting(
      R"((?m)^(GO(?:PATH|CACHE|MODCACHE|TMPDIR)|cache_dir) *= *(/[^\r\n]*\S))", RE2::Latin1);
  const fs::path config = host.contains("XDG_CONFIG_HOME")
                              ? fs::path(host.at("XDG_CONFIG_HOME"))
                              : home_of(host).value_or("/") / ".config";
  Environment found;
  for (const char* file : {"go/env", "ccache/ccache.conf"}) {
    const std::string text = os::read_setting(config / file);
    re2::StringPiece rest(text);
    for (std::string name, path; RE2::FindAndConsume(&rest, kSetting, &name, &path);)
      found[name == "cache_dir" ? "CCACHE_DIR" : name] = path;
  }
  return found;
}

void show_named_toolchains(Policy& policy, const fs::path& workspace, const Environment& env) {
  for (const auto& [name, value] : env) {
    if (name == "PATH" || names_a_store(name)) continue;
    for (const fs::path& path : paths_in(value)) {
      show_program(policy, path);
      show(policy, path);
      if (names_a_cache(name)) show_cache(policy, workspace, path);
    }
  }
  if (!env.contains("PATH")) return;
  std::set<fs::path> seen;
  for (const fs::path& folder : search_path(env)) {
    if (seen.insert(os::real_path(folder).value_or("")).second) {
      show_path_entry(policy, folder);
    } else {
      show(policy, folder);
    }
  }
}

}  // namespace verigate::sandbox
