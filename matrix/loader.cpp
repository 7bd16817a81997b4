#include "matrix/loader.hpp"

#include <algorithm>

#include "matrix/fields.hpp"
#include "matrix/network.hpp"
#include "matrix/rules/settings.hpp"
#include "matrix/settings.hpp"
#include "matrix/suggest.hpp"
#include "matrix/values.hpp"

namespace verigate::matrix {
namespace {

constexpr std::size_t kMaxRedactPatterns = 64;
constexpr std::size_t kMaxReportPatterns = 64;

void read_version(const Field& field) {
  if (scalar_of(field).text == "1") return;
  throw MatrixError(field.where, "unknown matrix version " + in_quotes(field.value->text),
                    "Write 'version: 1', or use a newer verigate.");
}

Command read_command(const Field& field) {
  if (field.value->kind == Node::Kind::kScalar) return value_of(field, parse_shell_line);
  if (field.value->kind == Node::Kind::kMapping) scalar_of(field);
  Argv argv = values_of(field, kMaxListItems, parse_argument);
  parse_shell_line(argv.empty() ? "" : argv.front(), field.where);
  return argv;
}

bool parse_check_mode(const std::string& text, const Location& where) {
  if (parse_workspace_mode(text, where) == WorkspaceMode::kReadOnly) return true;
  throw MatrixError(where, "a single check can only ask for 'workspace: read-only'",
                    "Set " + in_quotes(text) + " at the top level, for the whole matrix.");
}

Backend parse_demanded_backend(const std::string& text, const Location& where) {
  if (text != name_of(Backend::kNone)) return parse_backend(text, where);
  throw MatrixError(where, "a matrix cannot switch the sandbox off",
                    "Pass --sandbox none to the run instead.");
}

const Field* find_field(const Node& mapping, std::string_view key) {
  const auto field = std::ranges::find(mapping.fields, key, &Field::key);
  return field == mapping.fields.end() ? nullptr : &*field;
}

std::vector<std::string> read_needs(const Field& field,
                                    const std::vector<std::string_view>& earlier) {
  return values_of(field, kMaxChecks, [&](const std::string& name, const Location& where) {
    if (std::ranges::count(earlier, name) > 0) return name;
    throw MatrixError(where, "there is no earlier check named " + in_quotes(name),
                      "Checks run in the order written, so put the one that is needed first." +
                          (earlier.empty() ? "" : " " + suggest(name, earlier)));
  });
}

/// `entry` is the check's name and its body, whichever spelling they came in.
Check read_check(const Field& entry, bool named_inside, Check check,
                 const std::vector<std::string_view>& earlier) {
  check.name = parse_check_name(entry.key, entry.where);
  if (entry.value->kind != Node::Kind::kMapping) {
    check.command = read_command(entry);
    return check;
  }
  std::vector<Key> keys = setting_keys(check);
  keys.insert(keys.begin(), {"run", [&](const Field& f) { check.command = read_command(f); }});
  keys.push_back(
      {"workspace", [&](const Field& f) { check.read_only = value_of(f, parse_check_mode); }});
  keys.push_back({"junit", [&](const Field& f) {
                    check.junit = values_of(f, kMaxReportPatterns, parse_report_path);
                  }});
  keys.push_back({"needs", [&](const Field& f) { check.needs = read_needs(f, earlier); }});
  if (named_inside) keys.push_back({"name", [](const Field&) {}});
  read_fields(*entry.value, keys);
  if (find_field(*entry.value, "run") == nullptr) {
    throw MatrixError(entry.where, "check " + in_quotes(check.name) + " has no command",
                      "Add 'run:' with the command.");
  }
  return check;
}

Field entry_of_item(const NodeRef& item) {
  const Field* name = find_field(*item, "name");
  if (name == nullptr) {
    throw MatrixError(item->where, "a check in a list needs a name",
                      "Write '- name: lint', with 'run: ...' on the next line.");
  }
  return {.key = scalar_of(*name).text, .where = name->value->where, .value = item};
}

void add_check(std::vector<Check>& checks, Check check, const Location& where) {
  if (std::ranges::find(checks, check.name, &Check::name) != checks.end()) {
    throw MatrixError(where, "duplicate check name " + in_quotes(check.name),
                      "Give each check its own name.");
  }
  if (checks.size() == kMaxChecks) {
    throw MatrixError(where,
                      in_quotes(check.name) + " is the 17th check, and a matrix holds at most 16",
                      "Combine related commands into one check, or split the matrix.");
  }
  checks.push_back(std::move(check));
}

std::vector<Check> read_checks(const Field& field, const Check& defaults) {
  const Node& value = *field.value;
  const bool listed = value.kind == Node::Kind::kList;
  const std::size_t count = listed ? value.items.size() : mapping_of(field).fields.size();
  std::vector<Check> checks;
  std::vector<std::string> names;
  Faults faults;
  for (std::size_t i = 0; i < std::min(count, kMaxChecks + 1); ++i) {
    faults.attempt([&] {
      const Field entry = listed ? entry_of_item(value.items[i]) : value.fields[i];
      names.push_back(entry.key);
      add_check(checks, read_check(entry, listed, defaults, {names.begin(), names.end() - 1}),
                entry.where);
    });
  }
  faults.throw_if_any();
  return checks;
}

std::vector<Key> top_level_keys(Matrix& matrix, Check& defaults) {
  std::vector<Key> keys = {
      {"checks", [](const Field&) {}},  // Read last, once the defaults are known.
      {"version", read_version},
      {"profile", [&](const Field& f) { matrix.profile = value_of(f, parse_profile); }},
      {"workspace", [&](const Field& f) { matrix.workspace = value_of(f, parse_workspace_mode); }},
      {"sandbox", [&](const Field& f) { matrix.sandbox = value_of(f, parse_demanded_backend); }},
      {"allow-dirty", [&](const Field& f) { matrix.allow_dirty = value_of(f, parse_boolean); }},
      {"ignore",
       [&](const Field& f) { matrix.ignore = values_of(f, kMaxListItems, parse_ignore_pattern); }},
      {"outputs",
       [&](const Field& f) { matrix.outputs = values_of(f, kMaxListItems, parse_output_path); }},
      {"redact",
       [&](const Field& f) {
         matrix.redact = values_of(f, kMaxRedactPatterns, parse_redact_pattern);
       }},
  };
  std::ranges::move(rule_keys(matrix.rules), std::back_inserter(keys));
  std::ranges::move(setting_keys(defaults), std::back_inserter(keys));
  return keys;
}

std::vector<Check> checks_from_flags(const Overrides& overrides, const Check& defaults) {
  std::vector<Check> checks;
  const auto add = [&](const std::string& name, const std::string& line, const Location& flag) {
    Check check = defaults;
    check.name = parse_check_name(name, flag);
    check.command = parse_shell_line(line, flag);
    add_check(checks, std::move(check), flag);
  };
  for (const auto& [name, line] : overrides.checks) add(name, line, {.source = "--check"});
  if (overrides.test_command) add("tests", *overrides.test_command, {.source = "--test-command"});
  return checks;
}

void apply(const Overrides& overrides, const Check& defaults, Matrix& matrix) {
  if (overrides.replace_checks()) matrix.checks = checks_from_flags(overrides, defaults);
  if (overrides.profile) matrix.profile = parse_profile(*overrides.profile, {"--profile"});
  if (overrides.workspace) {
    matrix.workspace = parse_workspace_mode(*overrides.workspace, {"--workspace"});
  }
  for (Check& check : matrix.checks)
    check.allow_zero_tests = check.allow_zero_tests || overrides.allow_zero_tests;
  if (overrides.timeout) {
    const auto timeout = parse_duration(*overrides.timeout, {"--timeout"});
    for (Check& check : matrix.checks) check.timeout = timeout;
  }
}

}  // namespace

Matrix load(std::string_view bytes, const std::string& source, const Overrides& overrides) {
  constexpr const char* kShape =
      "Write 'checks:' and below it one line each, like '  unit: make test'.";
  const NodeRef root = read_document(bytes, source);
  if (root->kind != Node::Kind::kMapping && root->kind != Node::Kind::kNull) {
    throw MatrixError(root->where, "a matrix must be a mapping of keys", kShape);
  }
  Matrix matrix;
  Check& defaults = matrix.defaults;
  Faults faults;
  faults.attempt([&] { read_fields(*root, top_level_keys(matrix, defaults)); });
  const Field* checks = find_field(*root, "checks");
  if (checks != nullptr) faults.attempt([&] { matrix.checks = read_checks(*checks, defaults); });
  faults.throw_if_any();

  apply(overrides, defaults, matrix);
  for (const Check& check : matrix.checks) require_permitted_network(check, matrix.profile);
  if (matrix.checks.empty()) {
    throw MatrixError(checks != nullptr ? checks->where : Location{source, 1, 1},
                      "the matrix has no checks", kShape);
  }
  return matrix;
}

}  // namespace verigate::matrix
