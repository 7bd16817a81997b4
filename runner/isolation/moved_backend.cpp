#include "runner/isolation/moved_backend.hpp"

#include "runner/base/relocation.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner {
namespace {

using sandbox::Access;
using sandbox::PathRule;
using sandbox::Policy;

/// The checkout covers the objects that it borrows, so they are shown in /dev, which is private.
std::vector<PathRule> rules_for_objects(const Baseline& baseline, const Relocation& relocation) {
  std::vector<PathRule> rules;
  for (const git::Repository* repository : baseline.coverage.repositories()) {
    std::string alternates;
    for (const fs::path& store : git::alternates_of(repository->location)) {
      const fs::path place = fs::path("/dev/borrowed") / std::to_string(rules.size()) / "objects";
      const bool is_covered = os::is_within(store, relocation.to);
      if (is_covered)
        rules.push_back({.path = place, .access = Access::kReadOnly, .source = store});
      alternates.append(is_covered ? place.native() : store.native()) += '\n';
    }
    if (alternates.empty()) continue;
    rules.push_back(
        {.path = relocation.of_path(repository->location.git_dir / "objects/info/alternates"),
         .access = Access::kReplaced,
         .content = alternates});
  }
  return rules;
}

class MovedBackend final : public sandbox::Backend {
 public:
  MovedBackend(std::unique_ptr<Backend> inner, const Workspace& checkout, const Baseline& baseline)
      : inner_(std::move(inner)),
        relocation_{checkout.root, checkout.real_root()},
        objects_(rules_for_objects(baseline, relocation_)) {}

  [[nodiscard]] std::string_view name() const override { return inner_->name(); }

  [[nodiscard]] std::set<sandbox::Guarantee> guarantees(const Policy& policy) const override {
    return inner_->guarantees(policy);
  }

  [[nodiscard]] std::vector<sandbox::Obstacle> obstacles(const Policy& policy) const override {
    return inner_->obstacles(policy);
  }

  [[nodiscard]] sandbox::Outcome run(const Policy& policy, const sandbox::Command& command,
                                     const sandbox::Observer& observer) const override {
    sandbox::Command there = command;
    there.cwd = relocation_.of_path(there.cwd);
    for (auto& [name, value] : there.env) value = relocation_.of_text(value);
    for (sandbox::Service& service : there.services) {
      service.cwd = relocation_.of_path(service.cwd);
      for (auto& [name, value] : service.env) value = relocation_.of_text(value);
    }
    for (fs::path& path : there.watched) path = relocation_.of_path(path);
    return inner_->run(moved(policy), there, observer);
  }

 private:
  [[nodiscard]] Policy moved(Policy policy) const {
    const auto is_covered = [&](const auto& named) {
      return os::is_within(named.path, relocation_.to) &&
             !os::is_within(named.path, relocation_.from);
    };
    std::erase_if(policy.paths, is_covered);
    std::erase_if(policy.links, is_covered);
    for (PathRule& rule : policy.paths) {
      if (!os::is_within(rule.path, relocation_.from)) continue;
      if (sandbox::shows_host(rule.access)) rule.source = rule.path;
      rule.path = relocation_.of_path(rule.path);
    }
    for (sandbox::Link& link : policy.links) link.path = relocation_.of_path(link.path);
    policy.paths.insert(policy.paths.end(), objects_.begin(), objects_.end());
    return policy;
  }

  std::unique_ptr<Backend> inner_;
  Relocation relocation_;
  std::vector<PathRule> objects_;
};

}  // namespace

std::unique_ptr<sandbox::Backend> showing_in_place(std::unique_ptr<sandbox::Backend> backend,
                                                   const Workspace& checkout,
                                                   const Baseline& baseline) {
  return std::make_unique<MovedBackend>(std::move(backend), checkout, baseline);
}

}  // namespace verigate::runner
