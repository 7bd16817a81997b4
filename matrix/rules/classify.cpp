#include "matrix/rules/classify.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "matrix/rules/built_in.hpp"

namespace verigate::matrix {
namespace {

bool glob_matches(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

/// Only such a pattern is tried on a whole line, or 'make *' would cover whatever follows a make.
bool spans_commands(const UserRule& rule) {
  return rule.pattern.find_first_of("|;&") != std::string::npos;
}

Ruling ruling_of(std::string_view name, Decision decision, const RuleSet& rules) {
  const auto changed = rules.overrides.find(std::string(name));
  return {changed == rules.overrides.end() ? decision : changed->second, std::string(name)};
}

Ruling rule_on(const Call& call, const RuleSet& rules) {
  const std::string by_name = call.program.substr(call.program.rfind('/') + 1) +
                              call.text.substr(std::min(call.text.find(' '), call.text.size()));
  for (const UserRule& rule : rules.own) {
    if (glob_matches(rule.pattern, call.text) || glob_matches(rule.pattern, by_name))
      return {rule.decision, rule.pattern};
  }
  for (const BuiltInRule& rule : built_in_rules()) {
    if (rule.matches(call)) return ruling_of(rule.name, rule.decision, rules);
  }
  return {};
}

std::string how_to_override(const Ruling& ruling, const RuleSet& rules) {
  if (std::ranges::count(rules.own, ruling.rule, &UserRule::pattern) > 0)
    return "change that entry under 'rules'.";
  return "set 'rule-overrides: {" + ruling.rule + ": sandboxed}'.";
}

bool starts_with_runner(const std::vector<std::string>& words, const RuleSet& rules) {
  return std::ranges::any_of(rules.runners, [&](const Argv& runner) {
    return runner.size() <= words.size() && std::equal(runner.begin(), runner.end(), words.begin());
  });
}

}  // namespace

std::vector<Ruling> classify(const Command& command, const RuleSet& rules) {
  const auto* line = std::get_if<ShellLine>(&command);
  for (const UserRule& rule : rules.own) {
    if (line != nullptr && spans_commands(rule) && glob_matches(rule.pattern, line->text))
      return {{rule.decision, rule.pattern}};
  }
  const Calls calls = calls_of(command);
  std::vector<Ruling> rulings;
  if (calls.too_deep) rulings.push_back(ruling_of(kTooDeepRule, Decision::kForbidden, rules));
  for (const Call& call : calls.all) {
    const Ruling ruling = rule_on(call, rules);
    const bool adds_nothing = ruling.rule.empty() &&
                              (call.is_wrapper || (call.text.empty() && call.redirections.empty()));
    if (!adds_nothing && std::ranges::count(rulings, ruling.rule, &Ruling::rule) == 0)
      rulings.push_back(ruling);
  }
  std::ranges::stable_sort(rulings, std::greater<>(), &Ruling::decision);
  return rulings.empty() ? std::vector{Ruling{}} : rulings;
}

std::vector<Ruling> list_rules(const RuleSet& rules) {
  std::vector<Ruling> all;
  all.reserve(rules.own.size());
  for (const UserRule& rule : rules.own) all.push_back({rule.decision, rule.pattern});
  for (const BuiltInRule& rule : built_in_rules()) {
    if (all.empty() || all.back().rule != rule.name)
      all.push_back(ruling_of(rule.name, rule.decision, rules));
  }
  return all;
}

std::optional<Refusal> screen(const Command& command, const RuleSet& rules, Containment containment,
                              const std::function<bool(const std::string&)>& approve) {
  const std::vector<Ruling> rulings = classify(command, rules);
  for (const Ruling& ruling : rulings) {
    if (ruling.decision == Decision::kForbidden)
      return Refusal{ruling.rule, "is forbidden by the rule " + in_quotes(ruling.rule),
                     "If it is meant, " + how_to_override(ruling, rules)};
    if (ruling.decision == Decision::kEscalated && containment != Containment::kNone &&
        is_among(ruling.rule, "sudo su-privilege")) {
      return Refusal{
          ruling.rule,
          "meets the rule " + in_quotes(ruling.rule) +
              ": nothing can gain privileges in the sandbox",
          "Do that step before the run. If it is never reached, " + how_to_override(ruling, rules)};
    }
  }
  for (const Ruling& ruling : rulings) {
    if (ruling.decision != Decision::kEscalated || containment == Containment::kFull ||
        approve(ruling.rule))
      continue;
    return Refusal{ruling.rule,
                   "needs approval by the rule " + in_quotes(ruling.rule) +
                       (containment == Containment::kNone ? ", as there is no sandbox"
                                                          : ", as it has a network"),
                   "Give the check 'approve: [" + ruling.rule + "]', pass --yes, or " +
                       how_to_override(ruling, rules)};
  }
  return std::nullopt;
}

std::optional<Refusal> admit(const Command& command, const RuleSet& rules) {
  const auto* line = std::get_if<ShellLine>(&command);
  const auto runs_shell_text = [](const Call& call) {
    return call.is_wrapper && is_shell(call.program);
  };
  if (!rules.shell &&
      (line != nullptr || std::ranges::any_of(calls_of(command).all, runs_shell_text))) {
    return Refusal{"shell", "is shell text, which 'shell: false' rules out",
                   "Write it as a list, like [make, test], or remove that setting."};
  }
  if (rules.runners.empty()) return std::nullopt;
  const Script script =
      line != nullptr ? parse_shell(line->text) : Script{{{.words = std::get<Argv>(command)}}};
  const auto is_listed = [&](const SimpleCommand& part) {
    return part.assignments.empty() && starts_with_runner(part.words, rules);
  };
  // A test such as [[ ]] can hide a command from the parser, which is not a shell.
  const bool is_plain = line == nullptr || (line->text.find("((") == std::string::npos &&
                                            line->text.find("[[") == std::string::npos);
  if (is_plain && !script.too_deep && std::ranges::all_of(script.commands, is_listed))
    return std::nullopt;
  return Refusal{"runners", "does not start as any of the 'runners' does, in each of its parts",
                 "Use one of them, or add to the list. Set variables under 'env'."};
}

}  // namespace verigate::matrix
