#include "matrix/rules/settings.hpp"

#include <algorithm>

#include "matrix/rules/built_in.hpp"
#include "matrix/suggest.hpp"
#include "matrix/values.hpp"

namespace verigate::matrix {
namespace {

constexpr std::size_t kMaxRules = 256;

std::string parse_rule_name(const std::string& text, const Location& where) {
  std::vector<std::string_view> names;
  for (const BuiltInRule& rule : built_in_rules()) names.push_back(rule.name);
  if (std::ranges::count(names, text) > 0) return text;
  const std::string hint = suggest(text, names);
  throw MatrixError(
      where, "there is no rule named " + in_quotes(text),
      hint.substr(0, hint.find('?') + 1) + " 'verigate classify --list' names them all.");
}

void add_rule(UserRule rule, const Location& where, RuleSet& rules) {
  if (rule.pattern.empty() || rule.pattern.size() > 1024 || rules.own.size() == kMaxRules) {
    throw MatrixError(where, "'rules' takes up to 256 patterns of 1 to 1,024 bytes",
                      "Write each like \"'npm publish*': forbidden\".");
  }
  rules.own.push_back(std::move(rule));
}

void read_rules(const Field& field, RuleSet& rules) {
  if (field.value->kind != Node::Kind::kList) {
    for (const Field& entry : mapping_of(field).fields)
      add_rule({entry.key, value_of(entry, parse_decision)}, entry.where, rules);
    return;
  }
  for (const NodeRef& item : field.value->items) {
    UserRule rule;
    read_fields(*item, {{"pattern", [&](const Field& f) { rule.pattern = scalar_of(f).text; }},
                        {"decision",
                         [&](const Field& f) { rule.decision = value_of(f, parse_decision); }}});
    if (item->fields.size() != 2)
      throw MatrixError(item->where, "a rule needs a 'pattern' and a 'decision'", "Give it both.");
    add_rule(rule, item->where, rules);
  }
}

void read_overrides(const Field& field, RuleSet& rules) {
  for (const Field& entry : mapping_of(field).fields)
    rules.overrides[parse_rule_name(entry.key, entry.where)] = value_of(entry, parse_decision);
}

void read_runners(const Field& field, RuleSet& rules) {
  for (const NodeRef& item : scalars_of(field, kMaxRules)) {
    const Script script = parse_shell(item->text);
    if (script.commands.size() != 1 || script.commands[0].words.empty())
      throw MatrixError(item->where, in_quotes(item->text) + " is not the start of one command",
                        "Write it like 'npm test'.");
    rules.runners.push_back(script.commands[0].words);
  }
  if (rules.runners.empty())
    throw MatrixError(field.where, "with no 'runners', no command could run",
                      "List some, or remove the key.");
}

}  // namespace

std::vector<Key> rule_keys(RuleSet& rules) {
  return {
      {"rules", [&](const Field& f) { read_rules(f, rules); }},
      {"rule-overrides", [&](const Field& f) { read_overrides(f, rules); }},
      {"shell", [&](const Field& f) { rules.shell = value_of(f, parse_boolean); }},
      {"runners", [&](const Field& f) { read_runners(f, rules); }},
  };
}

void read_approvals(const Field& field, Check& check) {
  for (const NodeRef& item : scalars_of(field, kMaxRules)) {
    if (!is_among(item->text, "true false yes no True False")) {
      check.approve.insert(item->text);
    } else if (parse_boolean(item->text, item->where)) {
      check.approve.insert("*");
    } else {
      check.approve.clear();
    }
  }
}

}  // namespace verigate::matrix
