#include <algorithm>
#include <map>

#include <Poco/String.h>
#include <re2/re2.h>

#include "runner/commands/detect/native.hpp"

namespace verigate::runner::detect {
namespace {

/// With continued lines joined. Empty if there is none.
std::string makefile(const ProjectFolder& folder) {
  const Words files = folder.those_present({"GNUmakefile", "makefile", "Makefile"});
  std::string text = files.empty() ? "" : folder.text(files[0]);
  RE2::GlobalReplace(&text, RE2(R"(\\\r?\n\s*)", RE2::Latin1), " ");
  return text;
}

/// With the values of plain variables put in. Functions and unknown variables stay as they are.
std::string expanded(std::string text) {
  static const RE2 kAssignment(R"((?m)^(\w+)[ \t]*[:?+]*=[ \t]*([^#\r\n]*[^#\s]))", RE2::Latin1);
  static const RE2 kUse(R"(\$[({](\w+)[)}])", RE2::Latin1);
  constexpr std::size_t kMostBytes = std::size_t{4} << 20U;
  std::map<std::string, std::string> values;
  re2::StringPiece rest(text);
  for (std::string name, value; RE2::FindAndConsume(&rest, kAssignment, &name, &value);)
    values[name] = line_of({values[name], value});
  for (int depth = 0; depth < 3; ++depth) {
    std::string next;
    std::size_t done = 0;
    re2::StringPiece unread(text);
    for (std::string name; next.size() < kMostBytes && RE2::FindAndConsume(&unread, kUse, &name);) {
      const std::size_t end = text.size() - unread.size();
      if (!values.contains(name)) continue;
      next.append(text, done, end - name.size() - 3 - done).append(values[name]);
      done = end;
    }
    text = next.append(text, done);
  }
  return text;
}

/// What the recipes say that they make, and what `clean` removes.
Words named_outputs(const std::string& text) {
  Words lists = captures(text, R"((?m)^\t.*\s-o[ \t]*([^\s;]+))");
  std::erase(lists, "pipefail");
  append(lists,
         captures(text, R"((?m)^([^\s:=#][^:=\n]*):(?:.*\n\t)*.*(?:-o|>|\bar \w+)[ \t]*\$@)"));
  static const RE2 kInFolder(R"((?m)^([\w.-]+)[ \t]*:(?:.*\n\t)*.*-o[ \t]*([\w./-]+/)\$@)",
                             RE2::Latin1);
  re2::StringPiece rest(text);
  for (std::string target, folder; RE2::FindAndConsume(&rest, kInFolder, &target, &folder);)
    lists.push_back(folder + target);
  for (const std::string& recipe : captures(text, R"((?m)^clean[ \t]*:(.*(?:\n\t.*)*))"))
    append(lists, captures(recipe, R"((?:^|[\t;]\s*)[@-]*(?:rm|\$\(RM\))[ \t]([^;&|>\n]*))"));
  Words outputs;
  for (std::string list : lists) {
    // What a function gives is not known.
    while (RE2::GlobalReplace(&list, RE2(R"(\$\([^()]*\))", RE2::Latin1), "?") > 0) {
    }
    RE2::GlobalReplace(&list, "%", "*");
    for (std::string word : captures(list, R"((\S+))")) {
      if (word.starts_with("./")) word.erase(0, 2);
      if (matches(word, R"((?:\.?\w|\*\.?\w)[\w.+*/-]*)") && !contains(word, R"(\.\.)"))
        append(outputs, {plain_path(word)});
    }
  }
  return outputs;
}

/// Of a folder of sources, or a pattern that matches some, a recipe only ever removes a part.
bool names_a_source(const ProjectFolder& folder, const std::string& output) {
  const std::string pattern = Poco::replace(RE2::QuoteMeta(output), R"(\*)", "[^/]*");
  return std::ranges::any_of(folder.sources(pattern + "(?:/.*)?"), [&](const std::string& path) {
    const std::string text = folder.text(path);
    return !text.empty() && text.find('\0') == std::string::npos && !path.ends_with(".d");
  });
}

Words outputs_of(const ProjectFolder& folder, const std::string& text) {
  Words patterns;
  if (make_compiles(folder)) patterns = {"*.o"};
  if (contains(text, R"(\s-MM?D\b)")) patterns.emplace_back("*.d");
  const std::string rules = expanded(text);
  for (const std::string& output : named_outputs(rules)) {
    if (output.ends_with(".o") && holds(patterns, "*.o")) continue;
    if (names_a_source(folder, output)) continue;
    const bool is_folder = folder.git_ignores(output + "/") && !folder.git_ignores(output);
    if (!is_folder) append(patterns, {"/" + output});
  }
  // A program that make's built-in rules link from the source of the same name.
  for (const std::string& needed : captures(rules, R"((?m)^[\w ./-]+:([^=\n].*))")) {
    for (const std::string& word : captures(needed, R"((\w[\w/-]*)(?:\s|$))")) {
      if (!folder.has(word) && (folder.has(word + ".c") || folder.has(word + ".cpp")))
        append(patterns, {"/" + word});
    }
  }
  return patterns;
}

/// What follows the colon in each rule for the target, with the recipe.
Words rules_for(const std::string& text, const std::string& target) {
  return captures(text, R"((?m)^(?:[^\s:=#][^:=#\n]*[ \t])?)" + RE2::QuoteMeta(target) +
                            R"((?:[ \t][^:=#\n]*)?:(.*(?:\n\t.*)*))");
}

Words prerequisites_of(const std::string& text, const std::string& target) {
  Words names;
  for (const std::string& rule : rules_for(text, target))
    append(names, captures(rule.substr(0, rule.find_first_of("\n;#")), R"(([^\s:|]+))"));
  return names;
}

/// Make takes a file or folder of a target's name for its result, and runs nothing. These flags
/// prevent that, for the goal and for what it needs.
std::string flags_against_shadows(const ProjectFolder& folder, const std::string& goal) {
  constexpr std::size_t kMostTargets = 200;
  const std::string text = expanded(makefile(folder));
  const Words phony = prerequisites_of(text, ".PHONY");
  Words reached = {goal};
  Words flags;
  for (std::size_t i = 0; i < std::min(reached.size(), kMostTargets); ++i) {
    const std::string target = reached[i];
    append(reached, prerequisites_of(text, target));
    const Words rules = rules_for(text, target);
    if (rules.empty() || holds(phony, target) || !matches(target, R"(\w[\w-]*)")) continue;
    const bool is_shadowed =
        !folder.own(target + "/.+").empty() ||
        (matches(target, "tests?|check|lint") && folder.has(target)) ||
        (target == "build" && (folder.has(target) || contains(text, "build/")));
    // A rule that only makes the folder would fail the second time, or rebuild all that is in it.
    if (is_shadowed && !matches(line_of(rules), R"(\s*;?\s*@?mkdir [^\n;&]*)"))
      flags.push_back("--eval=.PHONY:" + target);
  }
  return line_of(flags);
}

std::string command_for_goal(const ProjectFolder& folder, const std::string& goal) {
  return line_of({"make", flags_against_shadows(folder, goal), goal});
}

/// Empty if the Makefile has no goal that only builds.
std::string build_command(const ProjectFolder& folder, const Words& targets) {
  Words goals = captures(makefile(folder), R"((?m)^\.DEFAULT_GOAL\s*:?=\s*(\S+))");
  append(goals, targets);
  constexpr const char* kDoesMore =
      "help|usage|(?:un)?install|clean|tests?|check|lint|fmt|format|run|serve|dev|start|up|down|"
      "deploy|release|publish|setup|init";
  if (goals.empty()) return "make";
  if (!matches(goals[0], kDoesMore))
    return line_of({"make", flags_against_shadows(folder, goals[0])});
  if (holds(targets, "all")) return command_for_goal(folder, "all");
  return holds(targets, "build") ? command_for_goal(folder, "build") : "";
}

}  // namespace

bool make_compiles(const ProjectFolder& folder) {
  return contains(
             makefile(folder),
             R"(\$[({](?:CC|CXX)[)}]|\bC(?:XX)?FLAGS\b|\t@?(?:gcc|cc|[cg]\+\+|clang(?:\+\+)?)\s|\.o\b)") &&
         !folder.sources(R"(.*\.(?:c|cc|cpp|cxx))").empty();
}

Proposal make(const ProjectFolder& folder, const Options& options) {
  if (folder.those_present({"GNUmakefile", "makefile", "Makefile"}).empty()) return {};
  const std::string text = makefile(folder);
  Words targets;
  for (const std::string& names : captures(text, R"((?m)^([\w$][^:=#\n]*)::?(?:[^=]|$))"))
    append(targets, captures(names, R"((\S+))"));
  Proposal found = {.kinds = {"Make"}, .ignore = outputs_of(folder, text), .covers = {"Make"}};
  add_clang_format(folder, options, found);
  const std::string build = build_command(folder, targets);
  if (!build.empty()) found.checks.push_back({"build", build});
  if (holds(targets, "lint")) found.checks.push_back({"lint", command_for_goal(folder, "lint")});
  for (const std::string goal : {"test", "check", "tests"}) {
    if (!holds(targets, goal)) continue;
    found.checks.push_back({.name = "test",
                            .command = command_for_goal(folder, goal),
                            .needs = build.empty() ? "" : "build"});
    break;
  }
  // Recursive make builds there too.
  for (const std::string& inner : folder.folders_with("Makefile")) {
    if (inner.empty()) continue;
    for (const std::string& pattern :
         outputs_of(folder.inner(inner), makefile(folder.inner(inner))))
      append(found.ignore, {moved_below(inner, pattern)});
  }
  return found;
}

}  // namespace verigate::runner::detect
