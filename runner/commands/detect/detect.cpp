#include "runner/commands/detect/detect.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "runner/commands/detect/combine.hpp"
#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {
namespace {

/// The top and the folders below it where a project of its own may be, each before those in it.
Words places(const ProjectFolder& top) {
  static const RE2 kHoldsNoProject(
      R"((?i)(?:^|/)(?:build|dist|target|docs?|website|examples?|samples?|demos?|templates?|)"
      R"(playgrounds?|bench(?:es|marks?)?|fuzz|tests?|spec|e2e|__\w+__)/)");
  Words found = {""};
  for (const std::string& folder : top.own("(?:[^/]+/){1,3}")) {
    if (!RE2::PartialMatch(folder, kHoldsNoProject)) found.push_back(folder);
  }
  return found;
}

bool is_within(const std::string& folder, const Part& part) {
  return folder != part.folder && folder.starts_with(part.folder);
}

bool is_covered(const std::string& folder, const std::string& kind,
                const std::vector<Part>& parts) {
  return std::ranges::any_of(parts, [&](const Part& outer) {
    const auto has_it = [&](const std::string& apart) {
      return folder.starts_with(outer.folder + apart);
    };
    return is_within(folder, outer) && holds(outer.proposal.covers, kind) &&
           std::ranges::none_of(outer.proposal.apart, has_it);
  });
}

bool has_tests(const Part& part) { return has_check(part.proposal, "test"); }

/// Below a project that has tests, one with none is a helper. So are an app's phone shells.
bool is_helper(const Part& part, const std::vector<Part>& parts) {
  const bool is_shell = contains(part.folder, "(?:^|/)(?:android|ios)/");
  return std::ranges::any_of(parts, [&](const Part& outer) {
    return is_within(part.folder, outer) && ((has_tests(outer) && !has_tests(part)) ||
                                             (is_shell && holds(outer.proposal.kinds, "Node.js")));
  });
}

/// The projects that have their top in the folder.
std::vector<Proposal> proposals_for(const ProjectFolder& folder, const Options& options) {
  std::vector<Proposal> found;
  const auto add = [&](Proposal proposal) {
    if (!proposal.checks.empty()) found.push_back(std::move(proposal));
  };
  // A project that has several of these builds the same code with each.
  for (const auto detector : {cmake, meson, autotools}) {
    if (found.empty()) add(detector(folder, options));
  }
  for (const auto detector : {python, node, deno, cargo, go, java, ruby, composer, dotnet, mix})
    add(detector(folder, options));
  // Beside another build tool, a Makefile is usually a front for it. Loose tests are no such tool.
  const bool is_alone = found.empty() || (found.size() == 1 && holds(found[0].kinds, "Python") &&
                                          !folder.has("pyproject.toml") && !folder.has("setup.py"));
  if (is_alone && make_compiles(folder)) found.insert(found.begin(), make(folder, options));
  return found;
}

/// A Makefile that compiles nothing counts only for what no other build tool does.
void add_task_makefile(const ProjectFolder& folder, const Options& options,
                       std::vector<Part>& parts) {
  Proposal own = make(folder, options);
  bool is_alone = true;
  for (const Part& part : parts) {
    if (!part.folder.starts_with(folder.below()) || holds(part.proposal.kinds, "bats")) continue;
    const bool is_same = part.folder == folder.below() && holds(part.proposal.kinds, "Make");
    if (is_same || has_tests(part)) return;
    is_alone = false;
  }
  if (!is_alone) {
    std::erase_if(own.checks, [](const Check& check) { return check.name != "test"; });
    for (Check& check : own.checks) check.needs.clear();
  }
  if (!own.checks.empty())
    parts.insert(is_alone ? parts.begin() : parts.end(), {folder.below(), std::move(own)});
}

/// Whether a Makefile that is among the parts runs bats itself.
bool make_runs_bats(const ProjectFolder& top, const Part& part, const std::vector<Part>& parts) {
  return holds(part.proposal.kinds, "bats") &&
         top.inner(part.folder).says("Makefile", R"((?ms)^(?:test|check)[ \t]*:.*\b(?i:bats)\b)") &&
         std::ranges::any_of(parts, [&](const Part& other) {
           return other.folder == part.folder && holds(other.proposal.kinds, "Make");
         });
}

}  // namespace

Proposal projects_in(const fs::path& folder, const Options& options) {
  const ProjectFolder top(folder);
  std::vector<Part> parts;
  for (const std::string& below : places(top)) {
    std::vector<Proposal> found = proposals_for(top.inner(below), options);
    found.push_back(bats(top.inner(below), options));
    for (Proposal& proposal : found) {
      Part part = {below, std::move(proposal)};
      if (!part.proposal.checks.empty() && !is_covered(below, part.proposal.kinds[0], parts) &&
          !is_helper(part, parts))
        parts.push_back(std::move(part));
    }
  }
  add_task_makefile(top, options, parts);
  if (parts.empty()) {
    Words inner = places(top);
    std::erase_if(inner, [](const std::string& below) { return !matches(below, "[^/]+/"); });
    // Each goes in front.
    std::ranges::reverse(inner);
    for (const std::string& below : inner) add_task_makefile(top.inner(below), options, parts);
  }
  std::vector<Part> kept;
  for (const Part& part : parts) {
    if (!make_runs_bats(top, part, parts)) kept.push_back(part);
  }
  return combined(top, std::move(kept), options.with_setup);
}

}  // namespace verigate::runner::detect
