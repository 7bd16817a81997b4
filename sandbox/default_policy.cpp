#include "sandbox/default_policy.hpp"

#include <algorithm>
#include <array>

#include "sandbox/os/paths.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::array kPrivateFolders = {"/tmp", "/var/tmp", "/run", "/var/run", "/home", "/root"};

// Root owns these even with no capabilities.
constexpr std::array kSystemSecrets = {
    "/etc/shadow",           "/etc/shadow-",         "/etc/gshadow",         "/etc/gshadow-",
    "/etc/security/opasswd", "/etc/ssl/private",     "/etc/pki/tls/private", "/etc/krb5.keytab",
    "/etc/apt/auth.conf",    "/etc/apt/auth.conf.d", "/var/backups",         "/sys/firmware"};

constexpr std::array kHomeToolchains = {".cache", ".ccache", ".pyenv",    ".cargo", ".rustup",
                                        ".nvm",   ".npm",    ".m2",       "go",     ".sdkman",
                                        ".asdf",  ".rbenv",  ".local/lib"};

constexpr std::array kToolchainVariables = {
    "PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "CARGO_HOME", "RUSTUP_HOME",   "NVM_DIR",
    "GOROOT",     "GOPATH",      "JAVA_HOME",    "MAVEN_HOME", "XDG_CACHE_HOME"};

constexpr std::array kHomeSecrets = {".ssh",
                                     ".gnupg",
                                     ".aws",
                                     ".azure",
                                     ".config/gcloud",
                                     ".config/gh",
                                     ".docker",
                                     ".kube",
                                     ".npmrc",
                                     ".pypirc",
                                     ".netrc",
                                     ".git-credentials",
                                     ".m2/settings.xml",
                                     ".m2/settings-security.xml",
                                     ".cache/huggingface/token"};

void add_rule(Policy& policy, os::Resolved resolved, Access access) {
  for (auto& [path, target] : resolved.links) policy.links.push_back({path, target});
  policy.paths.push_back({.path = std::move(resolved.path), .access = access, .optional = true});
}

void make_private(Policy& policy, const fs::path& folder) {
  const auto real = os::real_path(folder);
  if (real && *real != "/" && fs::is_directory(*real)) add_rule(policy, folder, Access::kPrivate);
}

/// Brings back a folder that a private one hides, unless that would show a private one whole.
void show(Policy& policy, const fs::path& folder, const fs::path& workspace, Access access) {
  auto resolved = folder.is_absolute() ? os::resolve(folder) : std::nullopt;
  if (!resolved) return;
  const bool holds_private = std::ranges::any_of(policy.paths, [&](const PathRule& rule) {
    return rule.access == Access::kPrivate && os::is_within(rule.path, resolved->path);
  });
  for (auto& [path, target] : std::exchange(resolved->links, {})) {
    policy.links.push_back({path, target});
  }
  if (holds_private || os::is_within(resolved->path, workspace)) return;
  if (access_of(policy, resolved->path) == Access::kPrivate) add_rule(policy, *resolved, access);
}

/// A hidden toolchain is worse than a missing one: PATH would silently find the system's instead.
void show_toolchains(Policy& policy, const fs::path& workspace, const Environment& host) {
  if (const auto home = home_of(host)) {
    for (const char* name : kHomeToolchains) {
      show(policy, *home / name, workspace, Access::kThrowaway);
    }
  }
  for (const char* name : kToolchainVariables) {
    show(policy, value_of(host, name), workspace, Access::kThrowaway);
  }
  for (const fs::path& folder : search_path(host)) {
    show(policy, folder, workspace, Access::kReadOnly);
  }
}

void hide_secrets(Policy& policy, const fs::path& workspace, const Environment& host) {
  std::vector<fs::path> secrets(kSystemSecrets.begin(), kSystemSecrets.end());
  std::error_code unlisted;
  for (const auto& entry : fs::directory_iterator("/etc/ssh", unlisted)) {
    if (entry.path().native().ends_with("_key")) secrets.push_back(entry.path());
  }
  std::vector<fs::path> cargo_homes = {value_of(host, "CARGO_HOME")};
  if (const auto home = home_of(host)) {
    for (const char* name : kHomeSecrets) secrets.push_back(*home / name);
    cargo_homes.push_back(*home / ".cargo");
  }
  for (const fs::path& cargo : cargo_homes) {
    if (!cargo.is_absolute()) continue;
    secrets.insert(secrets.end(), {cargo / "credentials", cargo / "credentials.toml"});
  }
  for (const fs::path& secret : secrets) {
    // In the workspace, such a name may be a tracked file, which a mask would seem to modify.
    const auto real = os::real_path(secret);
    if (!real || os::is_within(*real, workspace)) continue;
    policy.paths.push_back({.path = *real, .access = Access::kHidden, .optional = true});
  }
}

}  // namespace

void add_rule(Policy& policy, const fs::path& path, Access access) {
  if (auto resolved = os::resolve(path)) add_rule(policy, std::move(*resolved), access);
}

Access access_of(const Policy& policy, const fs::path& path) {
  const PathRule* nearest = nullptr;
  for (const PathRule& rule : policy.paths) {
    if (!os::is_within(path, rule.path)) continue;
    if (nearest == nullptr || os::is_within(rule.path, nearest->path)) nearest = &rule;
  }
  return nearest == nullptr ? Access::kReadOnly : nearest->access;
}

Policy default_policy(const fs::path& workspace, const Environment& host, Network network) {
  Policy policy{.network = network};
  for (const char* folder : kPrivateFolders) make_private(policy, folder);
  if (const auto home = home_of(host)) make_private(policy, *home);
  if (const auto account_home = home_of({})) make_private(policy, *account_home);
  std::erase_if(policy.paths,
                [&](const PathRule& rule) { return os::is_within(rule.path, workspace); });
  show_toolchains(policy, workspace, host);
  if (network == Network::kHost) show(policy, "/etc/resolv.conf", workspace, Access::kReadOnly);
  hide_secrets(policy, workspace, host);
  policy.paths.push_back({.path = workspace, .access = Access::kWritable});
  return policy;
}

}  // namespace verigate::sandbox
