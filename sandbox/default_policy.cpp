#include "sandbox/default_policy.hpp"

#include <array>

#include "sandbox/clean_config.hpp"
#include "sandbox/credentials.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/path_rules.hpp"
#include "sandbox/toolchains.hpp"
#include "sandbox/variables.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::array kPrivateFolders = {"/tmp", "/var/tmp", "/run", "/var/run", "/home", "/root"};

// Each may be a symlink into /run. Libraries read them even if they send nothing.
constexpr std::array kSystemSettings = {"resolv.conf", "hosts", "hostname",  "nsswitch.conf",
                                        "passwd",      "group", "localtime", "machine-id"};

std::vector<fs::path> private_folders(const Environment& host) {
  std::vector<fs::path> folders(kPrivateFolders.begin(), kPrivateFolders.end());
  // The CI runners keep job tokens and files that steer later steps in these two.
  folders.insert(folders.end(),
                 {home_of(host).value_or(""), home_of({}).value_or(""),
                  value_of(host, "RUNNER_TEMP"), value_of(host, "CI_PROJECT_DIR") + ".tmp"});
  return folders;
}

}  // namespace

Policy default_policy(const fs::path& workspace, const Environment& host, Network network) {
  Policy policy{.network = network};
  for (const fs::path& folder : private_folders(host)) {
    const auto real = folder.is_absolute() ? os::real_path(folder) : std::nullopt;
    if (real && *real != "/" && fs::is_directory(*real) && !os::is_within(*real, workspace)) {
      add_rule(policy, folder, Access::kPrivate);
    }
  }
  policy.paths.push_back({.path = workspace, .access = Access::kWritable});
  for (const fs::path& credential : credential_paths(host)) {
    // In the workspace, such a name may be a tracked file, which a mask would seem to modify.
    if (!os::is_within(credential, workspace))
      policy.paths.push_back(
          {.path = credential, .access = Access::kHidden, .optional = true, .best_effort = true});
  }
  show_home_toolchains(policy, workspace, host);
  show_named_toolchains(policy, workspace, allowlisted(host, {}));
  show_named_toolchains(policy, workspace, configured_caches(host));
  show_tool_configs(policy, host);
  for (const char* name : kSystemSettings) show(policy, fs::path("/etc") / name);
  return policy;
}

}  // namespace verigate::sandbox
