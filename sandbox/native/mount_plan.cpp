#include "sandbox/native/mount_plan.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "sandbox/os/paths.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;
using init::MountStep;
using Kind = MountStep::Kind;

/// Renaming a folder above a protected path would leave the path unprotected for the next command.
/// They are pinned in the read-only host, so the writable mount above has no boundary for rename to
/// hit.
std::vector<MountStep> plan_pins(const Rules& rules, bool below_dev) {
  std::set<fs::path> folders;
  for (const auto& [path, rule] : rules) {
    const PathRule* outer = enclosing(rules, path);
    if (outer == nullptr || outer->access != Access::kWritable) continue;
    for (fs::path up = path.parent_path(); up != outer->path; up = up.parent_path()) {
      folders.insert(outer->source.empty() ? up
                                           : outer->source / up.lexically_relative(outer->path));
    }
  }
  std::vector<MountStep> steps;
  for (const fs::path& folder : folders) {
    if (os::is_within(folder, "/dev") == below_dev)
      steps.push_back({.kind = Kind::kPin, .target = folder});
  }
  return steps;
}

Rules rules_with_view(const Policy& policy) {
  Rules rules = rules_of(policy);
  if (policy.view)
    rules.try_emplace(policy.view->path, PathRule{policy.view->path, Access::kWritable});
  return rules;
}

MountStep step_for(const PathRule& rule, const PathRule* outer, const std::optional<View>& view) {
  const fs::path& source = rule.source.empty() ? rule.path : rule.source;
  MountStep step = {.target = rule.path, .writable = true, .optional = rule.optional};
  switch (rule.access) {
    case Access::kThrowaway:
      step.kind = Kind::kThrowaway;
      step.source = source;
      break;
    case Access::kPrivate: step.kind = Kind::kScratch; break;
    case Access::kHidden:  // A check may make its own .env, as it did before there was one to hide.
      return {
          .kind = Kind::kMask,
          .target = rule.path,
          .writable = rule.best_effort && outer != nullptr && outer->access == Access::kWritable};
    case Access::kDenied: return {.kind = Kind::kDenial, .target = rule.path};
    case Access::kReplaced:
      return {.kind = Kind::kFile,
              .target = rule.path,
              .source = rule.content,
              .writable = outer != nullptr && outer->access == Access::kPrivate};
    case Access::kReadOnly: step.writable = false; [[fallthrough]];
    case Access::kWritable:
      if (view && os::is_within(rule.path, view->path)) {
        step.kind = Kind::kRebind;
      } else {
        step.source = source;
      }
  }
  return step;
}

MountStep step_for(const View& view) {
  return {.kind = view.kind == View::Kind::kOverlay ? Kind::kOverlay : Kind::kBind,
          .target = view.path,
          .source = view.files,
          .work = view.work,
          .writable = true};
}

}  // namespace

std::vector<MountStep> plan_base_mounts(const Policy& policy) {
  constexpr std::array kDevices = {"null", "zero", "full", "random", "urandom", "tty"};
  constexpr std::array<std::array<const char*, 2>, 5> kLinks = {{{"/dev/fd", "/proc/self/fd"},
                                                                 {"/dev/stdin", "/proc/self/fd/0"},
                                                                 {"/dev/stdout", "/proc/self/fd/1"},
                                                                 {"/dev/stderr", "/proc/self/fd/2"},
                                                                 {"/dev/ptmx", "pts/ptmx"}}};
  std::vector<MountStep> steps = {{.kind = Kind::kBind, .target = "/", .source = "/"}};
  // The host's /dev/shm is about to be covered.
  if (std::ranges::any_of(policy.paths,
                          [](const PathRule& rule) { return os::is_within(rule.path, "/dev"); }))
    std::ranges::move(plan_pins(rules_with_view(policy), true), std::back_inserter(steps));
  steps.push_back({.kind = Kind::kProc,
                   .target = "/proc",
                   .writable = true,
                   .optional = policy.user_namespaces});
  if (!policy.user_namespaces) steps.push_back({.kind = Kind::kMask, .target = "/proc/keys"});
  steps.push_back({.kind = Kind::kScratch, .target = "/dev", .writable = true});
  for (const char* name : kDevices) {
    steps.push_back(
        {.kind = Kind::kDevice, .target = std::string("/dev/") + name, .optional = true});
  }
  steps.push_back({.kind = Kind::kTerminals, .target = "/dev/pts"});
  steps.push_back({.kind = Kind::kScratch, .target = "/dev/shm", .writable = true});
  for (const auto& [path, target] : kLinks) {
    steps.push_back({.kind = Kind::kSymlink, .target = path, .source = target});
  }
  return steps;
}

std::vector<MountStep> plan_mounts(const Policy& policy) {
  const Rules rules = rules_with_view(policy);
  std::vector<MountStep> steps = plan_pins(rules, false);
  for (const auto& [path, rule] : rules) {
    if (policy.view && path == policy.view->path) {
      steps.push_back(step_for(*policy.view));
      if (rule.access == Access::kWritable) continue;
    }
    steps.push_back(step_for(rule, enclosing(rules, path), policy.view));
  }
  for (const Link& link : policy.links) {
    const PathRule* outer = enclosing(rules, link.path);
    if (outer == nullptr || outer->access != Access::kPrivate) continue;
    steps.push_back({.kind = Kind::kSymlink, .target = link.path, .source = link.target});
  }
  return steps;
}

}  // namespace verigate::sandbox
