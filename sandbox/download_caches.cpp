#include "sandbox/download_caches.hpp"

#include <algorithm>
#include <vector>

#include <re2/re2.h>

#include "sandbox/clean_config.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

/// Folders in a place that a variable can move. "" is the place itself.
struct Caches {
  const char* variable;
  const char* in_home;  ///< Null if only the variable names one.
  std::vector<const char*> folders = {""};
};

const std::vector<Caches>& known_caches() {
  static const std::vector<Caches> kCaches = {
      {"XDG_CACHE_HOME", ".cache"},
      {"XDG_DATA_HOME", ".local/share", {"pnpm/store", "uv/python"}},
      {"",
       "",
       {".npm", ".pnpm-store", ".yarn/berry", ".bun/install/cache", ".m2/repository", ".m2/wrapper",
        ".ivy2/cache", ".nuget/packages", ".conan2/p", ".pub-cache/hosted"}},
      {"CARGO_HOME", ".cargo", {"registry", "git"}},
      {"GRADLE_USER_HOME", ".gradle", {"caches", "wrapper", "jdks"}},
      {"GOPATH", "go", {"pkg"}},
      {"PNPM_HOME", nullptr, {"store"}},
      {"GOMODCACHE", nullptr},
      {"npm_config_cache", nullptr},
      {"NPM_CONFIG_CACHE", nullptr},
      {"COREPACK_HOME", nullptr},
      {"PIP_CACHE_DIR", nullptr},
      {"UV_CACHE_DIR", nullptr},
      {"UV_PYTHON_INSTALL_DIR", nullptr},
      {"PLAYWRIGHT_BROWSERS_PATH", nullptr}};
  return kCaches;
}

}  // namespace

std::set<fs::path> download_caches(const Environment& host) {
  const fs::path home = home_of(host).value_or("/");
  std::set<fs::path> all;
  for (const auto& [variable, in_home, folders] : known_caches()) {
    const std::string value = value_of(host, variable);
    fs::path place = value.substr(0, value.find(':'));  // GOPATH is a list.
    if (!place.is_absolute()) {
      if (in_home == nullptr || home == "/") continue;
      place = home / in_home;
    }
    for (const char* folder : folders)
      all.insert((place / folder / "").lexically_normal().parent_path());
  }
  // An inner one could be made a symlink to any place, which the next run would then open.
  std::set<fs::path> outermost;
  for (const fs::path& path : all) {
    if (std::ranges::none_of(outermost,
                             [&](const fs::path& outer) { return os::is_within(path, outer); }))
      outermost.insert(path);
  }
  return outermost;
}

Environment installer_variables(const Environment& host) {
  static const RE2 kNames(
      "(?i:npm_config_(?:registry|cafile|strict_ssl|nodedir))|COREPACK_NPM_REGISTRY|YARN_(?:"
      "REGISTRY|NPM_REGISTRY_SERVER)|"
      "PIP_(?:(?:EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|CERT|DEFAULT_TIMEOUT)|"
      "UV_(?:(?:EXTRA_)?INDEX_URL|(?:DEFAULT_)?INDEX|FIND_LINKS|NATIVE_TLS)|GO(?:SUMDB|NOSUMDB|"
      "NOPROXY|INSECURE)|BUNDLE_MIRROR__.*");
  Environment found = host;
  std::erase_if(found, [](const auto& variable) {
    return !RE2::FullMatch(variable.first, kNames) ||
           without_userinfo(variable.second) != variable.second;
  });
  return found;
}

}  // namespace verigate::sandbox
