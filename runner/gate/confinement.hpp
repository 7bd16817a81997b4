#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runner/project.hpp"
#include "sandbox/policy.hpp"

namespace verigate::runner {

/// What a run's checks may touch.
class Confinement {
 public:
  Confinement(const Project& project, const Survey& survey, const std::optional<fs::path>& key_file,
              const Environment& env);

  void set_view(const sandbox::View& view) { base_.view = view; }

  /// `extra` rules yield to those that protect git's state, the results and the key.
  [[nodiscard]] sandbox::Policy policy(const std::vector<sandbox::PathRule>& extra = {}) const;

  /// The protected folders and hidden files in the workspace, from its root.
  [[nodiscard]] std::set<std::string> protected_paths() const;

  [[nodiscard]] receipts::PolicyRecord record() const;

 private:
  void protect_git();

  const Project& project_;
  const Survey& survey_;
  std::optional<fs::path> home_;
  sandbox::Policy base_;
  std::vector<sandbox::PathRule> protections_;
};

}  // namespace verigate::runner
