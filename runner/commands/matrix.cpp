// The commands that read the matrix and run nothing.

#include "matrix/rules/classify.hpp"
#include "matrix/values.hpp"
#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "runner/check/command.hpp"
#include "runner/commands/commands.hpp"
#include "runner/gate/gate.hpp"
#include "runner/redaction/redactor.hpp"
#include "runner/redaction/secrets.hpp"

namespace verigate::runner {

using receipts::one_line;

Answer validate(const Selection& selection, const Environment& env) {
  const Project project = load_project(selection, env);
  const matrix::Matrix& matrix = project.matrix;
  screen_matrix(matrix, kAutoSandbox);
  const SecretFinder secrets(secret_values(env), matrix.redact);
  std::string text = "The matrix is valid: " + receipts::count_of(matrix.checks.size(), "check") +
                     ", profile " + std::string(name_of(matrix.profile)) + ", workspace " +
                     std::string(name_of(matrix.workspace)) + (matrix.clean ? ", clean (" : " (") +
                     receipts::abbreviated(project.identity.digest) + ")\n";
  const auto add = [&](const std::string& name, const auto& check) {
    text += "  " + name + ": " + one_line(redacted(secrets, command_text(check.command))) + "\n";
  };
  for (const matrix::Check& step : matrix.setup) add(receipts::step_label(step.name), step);
  for (const matrix::Check& check : matrix.checks) {
    add(check.name, check);
    for (const matrix::Service& service : check.services)
      add(receipts::service_label(check.name, service.name), service);
  }
  return {text};
}

Answer classify(const Selection& selection, const std::optional<std::string>& command, bool json,
                const Environment& env) {
  const bool has_matrix =
      selection.file || (start_folder(selection) != "/" && find_site(selection, env).matrix_file);
  const matrix::RuleSet rules =
      has_matrix ? load_project(selection, env).matrix.rules : matrix::RuleSet{};
  const auto rulings =
      command
          ? std::vector{matrix::classify(matrix::parse_shell_line(*command, {"classify"}), rules)
                            .front()}
          : matrix::list_rules(rules);
  using receipts::Json;
  std::string text;
  Json::Array items;
  for (const auto& [decision, rule] : rulings) {
    text += std::string(name_of(decision)) + " " + (rule.empty() ? "none" : one_line(rule)) + "\n";
    items.emplace_back(Json::Object{{"decision", std::string(name_of(decision))},
                                    {"rule", rule.empty() ? Json() : Json(rule)}});
  }
  if (!json) return {text};
  return {(command ? items.front() : Json(items)).dump()};
}

}  // namespace verigate::runner
