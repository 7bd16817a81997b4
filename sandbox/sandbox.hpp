// The sandbox for other programs. Nothing here keeps state between calls, changes the process's
// signals or ends it.

#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "sandbox/backend.hpp"
#include "sandbox/host.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::sandbox {

enum class Profile : std::uint8_t {
  kCi,           ///< No network.
  kFiltered,     ///< The hosts in Policy::hosts, through the proxy.
  kDevelopment,  ///< The host's network.
};

/// `workspace` writable, the rest of the host read-only, credentials hidden. Throws
/// std::filesystem::filesystem_error if there is no such folder.
Policy starting_policy(Profile profile, const std::filesystem::path& workspace,
                       const Environment& host = current_environment());

/// What differs for one call.
struct Call {
  std::optional<std::filesystem::path> cwd;  ///< From the workspace.
  Environment env;                           ///< Beyond the harmless ones of this process.
  std::chrono::milliseconds timeout = std::chrono::minutes(30);
  std::function<void(Policy&)> adjust;  ///< Changes a copy of the policy.
  std::function<void(std::string_view)> on_output;
  std::function<void(std::string_view)> on_errors;  ///< If empty, they join the output.
  std::stop_token stop;
};

/// Any number of threads may use one at once.
class Sandbox {
 public:
  /// Takes namespaces if they work here, else Landlock. With neither, every run is kSetupFailed.
  Sandbox(const std::filesystem::path& workspace, Policy policy);
  explicit Sandbox(const std::filesystem::path& workspace, Profile profile = Profile::kCi)
      : Sandbox(workspace, starting_policy(profile, workspace)) {}

  [[nodiscard]] Outcome run(std::vector<std::string> argv, const Call& call = {}) const;
  [[nodiscard]] Outcome run_shell(const std::string& line, const Call& call = {}) const;

  [[nodiscard]] std::string_view backend() const { return backend_->name(); }
  [[nodiscard]] std::set<Guarantee> guarantees() const { return backend_->guarantees(policy_); }

 private:
  std::filesystem::path workspace_;
  Policy policy_;
  Environment env_;
  std::shared_ptr<const Backend> backend_;
};

}  // namespace verigate::sandbox
