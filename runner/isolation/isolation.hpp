#pragma once

#include <memory>
#include <optional>

#include "runner/isolation/backend_choice.hpp"
#include "runner/isolation/policy_builder.hpp"
#include "runner/workspace/guard.hpp"
#include "runner/workspace/isolated_view.hpp"

namespace verigate::runner {

/// How one check is confined.
struct CheckSandbox {
  const sandbox::Backend& backend;
  sandbox::Policy policy;
  bool read_only = false;  ///< It cannot write to covered files.

  [[nodiscard]] bool enforces(sandbox::Guarantee guarantee) const {
    return backend.guarantees(policy).contains(guarantee);
  }
  /// Explains a set-up that failed with `detail`.
  [[nodiscard]] Failure refusal(const std::string& detail) const;
  /// Sets the record's `backend`, `guarantees` and `image`.
  void describe(const matrix::Check& check, receipts::CheckRecord& record) const;
};

/// A run's backends, its policies and its isolated view, in place for as long as this lives.
class Isolation {
 public:
  /// Throws Failure if this host cannot give `checks` what they ask for.
  Isolation(const Project& project, const Baseline& baseline,
            const std::vector<const matrix::Check*>& checks,
            const std::optional<fs::path>& key_file, const Environment& env, BackendChoice& choice,
            Console& console);

  /// `files` is the workspace as the check will find it.
  [[nodiscard]] CheckSandbox sandbox_for(const matrix::Check& check, const Snapshot& files) const;
  /// One that watches all that this isolation leaves open.
  [[nodiscard]] Guard make_guard(Progress progress) const;

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  [[nodiscard]] const PolicyBuilder& policies() const { return policies_; }
  [[nodiscard]] bool confined() const {
    return guarantees_.contains(sandbox::Guarantee::kPathRules);
  }
  /// Whether rules hold inside the workspace, such as those for git's state.
  [[nodiscard]] bool protects_workspace() const {
    return guarantees_.contains(sandbox::Guarantee::kNestedRules);
  }
  /// Sets the record's `policy` and `sandbox`.
  void describe(receipts::RunRecord& record, const Environment& env) const;

 private:
  [[nodiscard]] sandbox::Policy with_layer_place(sandbox::Policy policy) const;
  [[nodiscard]] const sandbox::Backend& backend_for(const matrix::Check& check) const;
  void choose_backends(const std::vector<const matrix::Check*>& checks, sandbox::Policy trial,
                       const Environment& env, BackendChoice& choice, Console& console);
  void refuse_obstacles(const std::vector<const matrix::Check*>& checks, Console& console) const;
  void refuse_obstacles_in_container(const matrix::Check& check, Console& console) const;
  void prepare_view(Console& console);

  const Project& project_;
  const Baseline& baseline_;
  std::optional<IsolatedView> view_;
  PolicyBuilder policies_;
  std::optional<sandbox::CgroupClaim> claim_;
  /// Each is null if no check needs it.
  std::unique_ptr<sandbox::Backend> on_host_;
  std::unique_ptr<sandbox::Backend> in_container_;
  std::set<sandbox::Guarantee> guarantees_;  ///< Those that every check has.
};

}  // namespace verigate::runner
