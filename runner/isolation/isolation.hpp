#pragma once

#include <memory>
#include <optional>

#include "runner/gate/run.hpp"
#include "runner/isolation/backend_choice.hpp"
#include "runner/isolation/policy_builder.hpp"
#include "runner/workspace/isolated_view.hpp"
#include "sandbox/backend.hpp"

namespace verigate::runner {

/// The isolation and the workspace mode, in place for as long as this lives.
class Isolation {
 public:
  /// Throws Failure if this host cannot give `checks` what they ask for.
  Isolation(const RunContext& context, const Baseline& baseline,
            const std::vector<const matrix::Check*>& checks,
            const std::optional<fs::path>& key_file, BackendChoice& choice);

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  [[nodiscard]] const PolicyBuilder& policies() const { return policies_; }
  [[nodiscard]] const sandbox::Backend& backend() const { return *backend_; }
  /// What holds for every one of the checks.
  [[nodiscard]] const std::set<sandbox::Guarantee>& guarantees() const { return guarantees_; }
  [[nodiscard]] bool confined() const {
    return guarantees_.contains(sandbox::Guarantee::kPathRules);
  }
  /// Whether rules hold inside the workspace, such as those for git's state.
  [[nodiscard]] bool protects_workspace() const {
    return guarantees_.contains(sandbox::Guarantee::kNestedRules);
  }
  [[nodiscard]] receipts::SandboxRecord record(const Environment& env) const;
  /// The tree that checks work on, if that is not the real one.
  [[nodiscard]] std::optional<Tree> view() const;

 private:
  void refuse_obstacles(const RunContext& context,
                        const std::vector<const matrix::Check*>& checks) const;
  void prepare_view(const RunContext& context);

  const Baseline& baseline_;
  std::optional<IsolatedView> view_;
  PolicyBuilder policies_;
  std::optional<sandbox::CgroupClaim> claim_;
  std::unique_ptr<sandbox::Backend> backend_;
  std::set<sandbox::Guarantee> guarantees_;
};

}  // namespace verigate::runner
