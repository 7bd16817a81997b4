#include "matrix/checks.hpp"

#include <algorithm>

#include "matrix/commands.hpp"
#include "matrix/network.hpp"
#include "matrix/services.hpp"
#include "matrix/settings.hpp"
#include "matrix/suggest.hpp"
#include "matrix/values.hpp"

namespace verigate::matrix {
namespace {

constexpr std::size_t kMaxReportPatterns = 64;

using Names = std::vector<std::string_view>;

std::string noun_for(const Check& check) { return check.is_step ? "step" : "check"; }
std::size_t most_of(const Check& check) { return check.is_step ? kMaxSteps : kMaxChecks; }

bool parse_check_mode(const std::string& text, const Location& where) {
  if (parse_workspace_mode(text, where) == WorkspaceMode::kReadOnly) return true;
  throw MatrixError(where, "a single check can only ask for 'workspace: read-only'",
                    "Set " + in_quotes(text) + " at the top level, for the whole matrix.");
}

std::vector<std::string> read_needs(const Field& field, const Check& check, const Names& earlier) {
  return values_of(field, kMaxChecks, [&](const std::string& name, const Location& where) {
    if (std::ranges::count(earlier, name) > 0) return name;
    throw MatrixError(where, "there is no earlier " + noun_for(check) + " named " + in_quotes(name),
                      std::string(check.is_step ? "Steps" : "Checks") +
                          " run in the order written, so put the one that is needed first." +
                          (earlier.empty() ? "" : " " + suggest(name, earlier)));
  });
}

/// With no `inputs` a check sees every file, so an empty list needs another form.
void settle_inputs(std::vector<std::string>& inputs, const Location& where) {
  if (inputs.empty()) {
    inputs = {"!*"};
  } else if (std::ranges::all_of(inputs, [](const auto& line) { return line.starts_with('!'); })) {
    throw MatrixError(where, "'inputs' only excludes files, so the check would see none",
                      "Put '/*' first for all the others, or write 'inputs: []' for no file.");
  }
}

std::int64_t parse_test_count(const std::string& text, const Location& where) {
  constexpr std::uint64_t kMost = 100'000'000;
  return static_cast<std::int64_t>(parse_count(text, where, 1, kMost));
}

/// Those that the top level cannot give.
std::vector<Key> own_keys(Check& check, const std::vector<Service>& services) {
  const auto patterns = [](std::vector<std::string>& list) {
    return [&list](const Field& f) { list = values_of(f, kMaxListItems, parse_workspace_pattern); };
  };
  if (check.is_step)
    return {{"inputs", patterns(check.inputs)}, {"outputs", patterns(check.outputs)}};
  return {
      {"workspace", [&](const Field& f) { check.read_only = value_of(f, parse_check_mode); }},
      {"services", [&](const Field& f) { check.services = choose_services(f, services); }},
      {"junit",
       [&](const Field& f) { check.junit = values_of(f, kMaxReportPatterns, parse_report_path); }},
      {"inputs",
       [&](const Field& f) {
         patterns(check.inputs)(f);
         settle_inputs(check.inputs, f.where);
       }},
      {"min-tests", [&](const Field& f) { check.min_tests = value_of(f, parse_test_count); }},
      {"allow-failure", [&](const Field& f) { check.allow_failure = value_of(f, parse_boolean); }},
      {"fix", [&](const Field& f) { check.fix = read_command(f); }}};
}

/// `entry` is the check's name and its body, whichever spelling they came in.
Check read_check(const Field& entry, bool named_inside, Check check, const Names& earlier,
                 const std::vector<Service>& services) {
  check.name = parse_check_name(entry.key, entry.where);
  if (entry.value->kind != Node::Kind::kMapping) {
    check.command = read_command(entry);
    return check;
  }
  std::vector<Key> keys = setting_keys(check);
  keys.insert(keys.begin(), {"run", [&](const Field& f) { check.command = read_command(f); }});
  std::ranges::move(own_keys(check, services), std::back_inserter(keys));
  keys.push_back({"needs", [&](const Field& f) { check.needs = read_needs(f, check, earlier); }});
  if (named_inside) keys.push_back({"name", [](const Field&) {}});
  read_fields(*entry.value, keys);
  if (find_field(*entry.value, "run") == nullptr) {
    throw MatrixError(entry.where,
                      noun_for(check) + " " + in_quotes(check.name) + " has no command",
                      "Add 'run:' with the command.");
  }
  if (check.min_tests > 0 && check.junit.empty()) {
    throw MatrixError(find_field(*entry.value, "min-tests")->where,
                      "'min-tests' counts the tests in JUnit reports, and check " +
                          in_quotes(check.name) + " names none",
                      "Have the test runner write one, and name it under 'junit'.");
  }
  return check;
}

Field entry_of_item(const NodeRef& item, const Check& defaults) {
  const Field* name = find_field(*item, "name");
  if (name == nullptr) {
    throw MatrixError(item->where, "a " + noun_for(defaults) + " in a list needs a name",
                      "Write '- name: lint', with 'run: ...' on the next line.");
  }
  return {.key = scalar_of(*name).text, .where = name->value->where, .value = item};
}

}  // namespace

void add_check(std::vector<Check>& checks, Check check, const Location& where) {
  const std::string noun = noun_for(check);
  if (std::ranges::find(checks, check.name, &Check::name) != checks.end()) {
    throw MatrixError(where, "duplicate " + noun + " name " + in_quotes(check.name),
                      "Give each " + noun + " its own name.");
  }
  if (const std::size_t most = most_of(check); checks.size() == most) {
    throw MatrixError(where,
                      in_quotes(check.name) + " is the " + std::to_string(most + 1) + "th " + noun +
                          ", and a matrix holds at most " + std::to_string(most),
                      "Combine related commands into one " + noun + ", or split the matrix.");
  }
  checks.push_back(std::move(check));
}

std::vector<Check> read_checks(const Field& field, const Check& defaults) {
  return read_checks(field, defaults, {});
}

std::vector<Check> read_checks(const Field& field, const Check& defaults,
                               const std::vector<Service>& services) {
  const Node& value = *field.value;
  const bool listed = value.kind == Node::Kind::kList;
  const std::size_t count = listed ? value.items.size() : mapping_of(field).fields.size();
  std::vector<Check> checks;
  std::vector<std::string> names;
  Faults faults;
  for (std::size_t i = 0; i < std::min(count, most_of(defaults) + 1); ++i) {
    faults.attempt([&] {
      const Field entry = listed ? entry_of_item(value.items[i], defaults) : value.fields[i];
      names.push_back(entry.key);
      add_check(checks,
                read_check(entry, listed, defaults, {names.begin(), names.end() - 1}, services),
                entry.where);
    });
  }
  faults.throw_if_any();
  return checks;
}

std::vector<Check> read_steps(const Field& field, const Check& defaults) {
  Check start = defaults;
  start.is_step = true;
  // The top level's mode and hosts are the checks'. The way out of this network is everybody's.
  start.network = {.private_ranges = defaults.network.private_ranges,
                   .proxy = defaults.network.proxy};
  std::vector<Check> steps = read_checks(field, start);
  for (Check& step : steps) {
    Network& network = step.network;
    if (!network.mode)
      network.mode = network.allow.empty() ? NetworkMode::kAllowed : NetworkMode::kFiltered;
    require_permitted_network(step, Profile::kDevelopment);
    step.allow_zero_tests = true;
  }
  return steps;
}

}  // namespace verigate::matrix
