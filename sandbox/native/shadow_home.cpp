#include "sandbox/native/shadow_home.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "sandbox/cache_names.hpp"
#include "sandbox/native/cache_content.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/path_rules.hpp"
#include "sandbox/toolchains.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::array kCachesInHome = {".cache", ".ccache", ".npm", ".gradle", ".m2"};
constexpr std::array kCacheVariables = {
    "XDG_CACHE_HOME",      "GOCACHE",          "GOTMPDIR",     "CCACHE_DIR",    "CCACHE_TEMPDIR",
    "npm_config_cache",    "NPM_CONFIG_CACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR", "GRADLE_USER_HOME",
    "PYTHONPYCACHEPREFIX", "MISE_CACHE_DIR"};
constexpr std::array kPlaceVariables = {"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
                                        "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"};

struct Entry {
  enum class Kind : std::uint8_t { kFolder, kLink, kFile, kCopy };
  Kind kind = Kind::kFolder;
  std::string text;
};

/// What is to stand in for host paths, each at the same path below `root`.
class Shadow {
 public:
  Shadow(const Policy& policy, fs::path root) : policy_(policy), root_(std::move(root)) {}

  /// Gives where the stand-in is. A cache gets one that takes new entries.
  fs::path add_place(const fs::path& named, bool is_cache) {
    const auto resolved = named.is_absolute() ? os::follow(named) : std::nullopt;
    if (!resolved) return named;
    const fs::path& real = resolved->path;
    const Access access = access_of(policy_, real);
    if (access == Access::kWritable || (shows_host(access) && !is_cache && fs::exists(real)))
      return named;
    if (access == Access::kReplaced) return place_of(real);
    entries_[real] = {};
    Listing listing = shows_host(access) ? os::some_entries(real) : Listing();
    const bool is_one_cache = real.filename() != ".cache" && is_kept_in_order(listing);
    leave_out_written(listing);
    add_content(real, listing, is_one_cache ? 1 : 0);
    return place_of(real);
  }

  void add_rules() {
    for (const auto& [path, rule] : rules_) {
      const auto below = entries_.upper_bound(path);
      const bool holds_a_place = below != entries_.end() && os::is_within(below->first, path);
      if (rule.access == Access::kReplaced) entries_[path] = {Entry::Kind::kFile, rule.content};
      if (shows_host(rule.access) && !holds_a_place)
        entries_.try_emplace(path, Entry{Entry::Kind::kLink, path});
    }
    for (const Link& link : policy_.links) {
      const fs::path real =
          os::real_path(link.path.parent_path() / link.target).value_or(link.path);
      entries_.try_emplace(
          link.path,
          Entry{Entry::Kind::kLink, entries_.contains(real) || !shows_host(access_of(policy_, real))
                                        ? place_of(real)
                                        : real});
    }
  }

  void build() const {
    fs::path link;
    for (const auto& [path, entry] : entries_) {
      if (os::is_within(path, link)) continue;  // That would be made on the host.
      const fs::path place = place_of(path);
      fs::create_directories(entry.kind == Entry::Kind::kFolder ? place : place.parent_path());
      if (entry.kind == Entry::Kind::kFile)
        os::write_all(os::open_file(place, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR).get(),
                      entry.text);
      if (entry.kind == Entry::Kind::kCopy) copy_or_link(path, place);
      if (entry.kind == Entry::Kind::kLink) fs::create_symlink(entry.text, place);
      if (entry.kind != Entry::Kind::kFolder) link = path;
    }
  }

 private:
  static void leave_out_written(Listing& listing) {
    std::erase_if(listing, [](const auto& entry) { return is_written_by_tools(entry.name); });
  }

  /// `depth` counts from the top of a cache that its tool keeps in order, and is zero above any.
  void add_content(const fs::path& folder, const Listing& listing, int depth) {
    for (const auto& [name, type] : listing) {
      const fs::path child = folder / name;
      const Access access = access_of(rules_, child);
      if (!shows_host(access) || (depth > 0 && access != Access::kWritable && is_remade(name)))
        continue;
      entries_[child] = {Entry::Kind::kLink, child};
      if (access == Access::kWritable) continue;
      if (type == DT_REG && depth > 0 && is_bookkeeping(name))
        entries_[child] = {Entry::Kind::kCopy};
      if (type == DT_DIR && depth <= 1) open_up(child, depth + 1);
    }
  }

  /// Puts a folder of links in place of the link to a folder, unless that would take too many.
  void open_up(const fs::path& folder, int depth) {
    constexpr std::size_t kMostInFolder = 2000;
    constexpr std::size_t kMostInAll = 5000;
    if (depth > 1 &&
        (entries_.size() > kMostInAll || is_written_by_tools(folder.filename().native())))
      return;
    Listing listing = os::some_entries(folder, kMostInFolder + 1);
    if (listing.size() > kMostInFolder || (depth == 1 && !is_kept_in_order(listing))) return;
    // A cache in Go's format.
    if (std::ranges::count(listing, "trim.txt", &os::FolderEntry::name) > 0)
      leave_out_written(listing);
    entries_[folder] = {};
    add_content(folder, listing, depth);
  }

  [[nodiscard]] fs::path place_of(const fs::path& real) const {
    return root_ / real.relative_path();
  }

  const Policy& policy_;
  Rules rules_ = rules_of(policy_);
  fs::path root_;
  std::map<fs::path, Entry> entries_;
};

/// Build results record these paths, so a path that changed with every check would mean rebuilding.
void keep_toolchains_in_place(const Policy& policy, const fs::path& home, Environment& env) {
  const std::string data = value_of(env, "XDG_DATA_HOME");
  const std::map<std::string, fs::path> places = {
      {"CARGO_HOME", home / ".cargo"},
      {"RUSTUP_HOME", home / ".rustup"},
      {"PYENV_ROOT", home / ".pyenv"},
      {"UV_PYTHON_INSTALL_DIR", home / (data.empty() ? ".local/share" : data) / "uv/python"}};
  for (const auto& [variable, place] : places) {
    const auto real = os::real_path(place);
    if (real && shows_host(access_of(policy, *real))) env.emplace(variable, place);
  }
}

}  // namespace

Environment build_shadow_home(const Policy& policy, Environment env, const fs::path& scratch) {
  const fs::path home = value_of(env, "HOME");
  Shadow shadow(policy, scratch / "h");
  env.merge(configured_caches(env));
  keep_toolchains_in_place(policy, home, env);
  if (access_of(policy, "/etc/gitconfig") == Access::kReplaced)
    env.emplace("GIT_CONFIG_SYSTEM", "/etc/gitconfig");
  if (const auto modules = os::real_path(home / "go/pkg/mod"); modules && !env.contains("GOPATH"))
    env.emplace("GOMODCACHE", *modules);
  for (const char* name : kPlaceVariables) {
    if (env.contains(name))
      env[name] = shadow.add_place(env[name], name == std::string_view("HOME"));
  }
  for (const char* name : kCachesInHome) {
    if (os::real_path(home / name)) shadow.add_place(home / name, true);
  }
  for (const char* name : kCacheVariables) {
    if (env.contains(name)) env[name] = shadow.add_place(env[name], true);
  }
  if (const fs::path cargo = value_of(env, "CARGO_HOME");
      access_of(policy, cargo / "config.toml") == Access::kReplaced)
    env["CARGO_HOME"] = shadow.add_place(cargo, true);
  shadow.add_rules();
  shadow.build();

  if (access_of(policy, value_of(env, "TMPDIR")) != Access::kWritable)
    env["TMPDIR"] = scratch / "t";
  fs::create_directory(scratch / "t");
  // Without one, some tools keep their locks and sockets at a fixed place in /tmp.
  if (access_of(policy, value_of(env, "XDG_RUNTIME_DIR")) != Access::kWritable)
    env["XDG_RUNTIME_DIR"] = scratch / "r";
  os::check(mkdir((scratch / "r").c_str(), S_IRWXU), "create a runtime folder");
  if (const fs::path target = value_of(env, "CARGO_TARGET_DIR");
      target.is_absolute() && access_of(policy, target) != Access::kWritable)
    env["CARGO_TARGET_DIR"] = scratch / "target";
  // Java heeds neither variable. Later options win.
  std::string& java = env["JAVA_TOOL_OPTIONS"];
  java = "'-Djava.io.tmpdir=" + env["TMPDIR"] + "' '-Duser.home=" + value_of(env, "HOME") + "' " +
         java;
  const std::string option = "-Duser.home=";
  for (auto& [name, value] : env) {
    const std::size_t at = (value + " ").find(option + home.native() + " ");
    if (at != std::string::npos)
      value.replace(at + option.size(), home.native().size(), value_of(env, "HOME"));
  }
  return env;
}

}  // namespace verigate::sandbox
