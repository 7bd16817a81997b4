#pragma once

#include <set>
#include <string>

#include "runner/fingerprint/baseline.hpp"
#include "sandbox/foreign_files.hpp"
#include "sandbox/policy.hpp"

namespace verigate::runner {

/// The tree that an isolated run works on, stored in the state folder for as long as this lives.
/// The caller holds the workspace's lock. It starts as an overlay on the real tree.
class IsolatedView {
 public:
  IsolatedView(const Workspace& workspace, const Baseline& baseline);
  IsolatedView(const IsolatedView&) = delete;
  IsolatedView& operator=(const IsolatedView&) = delete;
  ~IsolatedView();

  /// Whether an overlay could take every write, in a sandbox that knows these users and groups.
  [[nodiscard]] bool suits_overlay(const sandbox::KnownIds& ids) const;

  /// Turns it into a full copy, ignored files included, less the paths in `left_out`.
  void become_copy(const std::set<std::string>& left_out, const Progress& progress);

  [[nodiscard]] sandbox::View view() const;
  [[nodiscard]] Tree tree() const;

 private:
  const Workspace& workspace_;
  const Baseline& baseline_;
  os::Fd views_;
  fs::path path_;
  os::Fd files_;
  sandbox::View::Kind kind_ = sandbox::View::Kind::kOverlay;
};

/// Removes the view that a killed run left behind.
void remove_stale_view(const Workspace& workspace);

}  // namespace verigate::runner
