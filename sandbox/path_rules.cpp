#include "sandbox/path_rules.hpp"

#include "sandbox/os/paths.hpp"

namespace verigate::sandbox {

namespace fs = std::filesystem;

bool PathOrder::less(std::string_view one, std::string_view other) {
  const auto rank = [](char letter) {
    return letter == '/' ? 0 : static_cast<unsigned char>(letter);
  };
  const auto [first, second] = std::ranges::mismatch(one, other);
  return second != other.end() && (first == one.end() || rank(*first) < rank(*second));
}

Rules rules_of(const Policy& policy) {
  Rules rules;
  for (const PathRule& rule : policy.paths) rules[rule.path] = rule;
  return rules;
}

const PathRule* enclosing(const Rules& rules, const fs::path& path) {
  for (std::string_view above = path.native(); above.size() > 1 && above.starts_with('/');) {
    above = above.substr(0, std::max<std::size_t>(above.rfind('/'), 1));
    if (const auto found = rules.find(above); found != rules.end()) return &found->second;
  }
  return nullptr;
}

Access access_of(const Policy& policy, const fs::path& path) {
  const PathRule* nearest = nullptr;
  for (const PathRule& rule : policy.paths) {
    if (!os::is_within(path, rule.path)) continue;
    if (nearest == nullptr || os::is_within(rule.path, nearest->path)) nearest = &rule;
  }
  return nearest == nullptr ? Access::kReadOnly : nearest->access;
}

Access access_of(const Rules& rules, const fs::path& path) {
  const auto own = rules.find(path);
  const PathRule* rule = own != rules.end() ? &own->second : enclosing(rules, path);
  return rule == nullptr ? Access::kReadOnly : rule->access;
}

bool shows_host(Access access) {
  return access == Access::kWritable || access == Access::kThrowaway || access == Access::kReadOnly;
}

void keep_links(const os::Resolved& resolved, Policy& policy) {
  for (const auto& [link, target] : resolved.links) policy.links.push_back({link, target});
}

void add_rule(Policy& policy, const fs::path& path, Access access) {
  const auto resolved = os::resolve(path);
  if (!resolved) return;
  keep_links(*resolved, policy);
  policy.paths.push_back({.path = resolved->path, .access = access, .optional = true});
}

void allow_reading(Policy& policy, const fs::path& path) {
  std::erase_if(policy.paths, [&](const PathRule& rule) {
    return rule.path == path && !shows_host(rule.access) && rule.access != Access::kPrivate;
  });
  if (!shows_host(access_of(policy, path))) policy.paths.push_back({path, Access::kReadOnly, true});
}

void allow_writing(Policy& policy, const fs::path& path) {
  std::erase_if(policy.paths, [&](const PathRule& rule) {
    return os::is_within(rule.path, path) &&
           (rule.access == Access::kThrowaway || rule.access == Access::kReadOnly);
  });
  policy.paths.push_back({path, Access::kWritable, true});
}

void deny_writing(Policy& policy, const fs::path& path) {
  for (PathRule& rule : policy.paths) {
    if (!os::is_within(rule.path, path)) continue;
    if (rule.access == Access::kWritable || rule.path == path) rule.best_effort = false;
    if (shows_host(rule.access)) rule.access = Access::kReadOnly;
    // Making it read-only would show the host's folder.
    if (rule.access == Access::kPrivate) rule.access = Access::kHidden;
  }
  const Access access = access_of(policy, path);
  if (access == Access::kWritable || access == Access::kThrowaway)
    policy.paths.push_back({path, Access::kReadOnly, true});
}

void deny_reading(Policy& policy, const fs::path& path, Access access) {
  std::erase_if(policy.paths, [&](const PathRule& rule) { return os::is_within(rule.path, path); });
  policy.paths.push_back({path, access, true});
}

}  // namespace verigate::sandbox
