#include "matrix/loader.hpp"

#include <algorithm>

#include "matrix/checks.hpp"
#include "matrix/fields.hpp"
#include "matrix/network.hpp"
#include "matrix/rules/settings.hpp"
#include "matrix/services.hpp"
#include "matrix/settings.hpp"
#include "matrix/signers.hpp"
#include "matrix/values.hpp"

namespace verigate::matrix {
namespace {

constexpr std::size_t kMaxRedactPatterns = 64;

void read_version(const Field& field) {
  if (scalar_of(field).text == "1") return;
  throw MatrixError(field.where, "unknown matrix version " + in_quotes(field.value->text),
                    "Write 'version: 1', or use a newer verigate.");
}

Backend parse_demanded_backend(const std::string& text, const Location& where) {
  if (text != name_of(Backend::kNone)) return parse_backend(text, where);
  throw MatrixError(where, "a matrix cannot switch the sandbox off",
                    "Pass --sandbox none to the run instead.");
}

std::vector<Key> top_level_keys(Matrix& matrix, Check& defaults) {
  std::vector<Key> keys = {
      {"checks", [](const Field&) {}},  // These two are read once the defaults are known.
      {"setup", [](const Field&) {}},
      {"services", [&](const Field& f) { read_services(f, matrix.services); }},
      {"version", read_version},
      {"profile", [&](const Field& f) { matrix.profile = value_of(f, parse_profile); }},
      {"workspace", [&](const Field& f) { matrix.workspace = value_of(f, parse_workspace_mode); }},
      {"sandbox", [&](const Field& f) { matrix.sandbox = value_of(f, parse_demanded_backend); }},
      {"allow-dirty", [&](const Field& f) { matrix.allow_dirty = value_of(f, parse_boolean); }},
      {"clean", [&](const Field& f) { matrix.clean = value_of(f, parse_boolean); }},
      {"dependencies",
       [&](const Field& f) {
         matrix.dependencies = values_of(f, kMaxListItems, parse_workspace_pattern);
       }},
      {"ignore",
       [&](const Field& f) { matrix.ignore = values_of(f, kMaxListItems, parse_ignore_pattern); }},
      {"outputs",
       [&](const Field& f) { matrix.outputs = values_of(f, kMaxListItems, parse_output_path); }},
      {"redact",
       [&](const Field& f) {
         matrix.redact = values_of(f, kMaxRedactPatterns, parse_redact_pattern);
       }},
      {"signers", [&](const Field& f) { matrix.signers = read_signers(f); }},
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

/// The log of a step is called setup.STEP, that of a service CHECK.SERVICE, and that of a try which
/// another followed CHECK.try-N.
void refuse_shared_logs(const Matrix& matrix, const Location& where) {
  std::map<std::string, std::string> owners;
  const auto add = [&](const std::string& label, const std::string& owner) {
    const auto [first, is_new] = owners.emplace(label, owner);
    if (is_new) return;
    throw MatrixError(where, first->second + " would share its log with " + owner,
                      "Rename one of them.");
  };
  const auto add_services = [&](const std::string& label, const Check& check) {
    for (const Service& service : check.services)
      add(label + "." + service.name,
          "the service " + in_quotes(service.name) + " of " + in_quotes(check.name));
  };
  const auto add_tries = [&](const std::string& label, const Check& check) {
    for (std::size_t number = 1; number <= check.retries; ++number) {
      const std::string own = label + ".try-" + std::to_string(number);
      add(own, "a try of " + in_quotes(check.name));
      add_services(own, check);
    }
  };
  for (const Check& check : matrix.checks) add(check.name, "the check " + in_quotes(check.name));
  for (const Check& step : matrix.setup) {
    add("setup." + step.name, "a step");
    add_tries("setup." + step.name, step);
  }
  for (const Check& check : matrix.checks) {
    add_services(check.name, check);
    add_tries(check.name, check);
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
  if (checks != nullptr)
    faults.attempt([&] { matrix.checks = read_checks(*checks, defaults, matrix.services); });
  const Field* setup = find_field(*root, "setup");
  if (setup != nullptr) faults.attempt([&] { matrix.setup = read_steps(*setup, defaults); });
  faults.throw_if_any();

  apply(overrides, defaults, matrix);
  matrix.clean = matrix.clean || has_inputs(matrix);
  refuse_shared_logs(matrix, (setup != nullptr ? setup->where : root->where));
  for (const Check& check : matrix.checks) require_permitted_network(check, matrix.profile);
  if (matrix.checks.empty()) {
    throw MatrixError(checks != nullptr ? checks->where : Location{source, 1, 1},
                      "the matrix has no checks", kShape);
  }
  return matrix;
}

}  // namespace verigate::matrix
