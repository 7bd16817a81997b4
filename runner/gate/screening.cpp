#include "runner/gate/screening.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "matrix/canonical.hpp"
#include "matrix/rules/classify.hpp"
#include "matrix/values.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/check/command.hpp"
#include "runner/redaction/redactor.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

using matrix::Containment;

constexpr const char* kApprovals = "approvals";
constexpr std::size_t kMaxRemembered = 1000;

Containment containment_of(const matrix::Check& check, const matrix::Matrix& matrix,
                           std::string_view backend) {
  if (backend == sandbox::kNoSandbox) return Containment::kNone;
  // Under this profile there may turn out to be no sandbox.
  const bool closed = network_of(check, matrix) == matrix::NetworkMode::kBlocked &&
                      matrix.profile != matrix::Profile::kDevelopment;
  return closed ? Containment::kFull : Containment::kPartial;
}

void refuse(const matrix::Check& check, const std::optional<matrix::Refusal>& refusal) {
  if (!refusal) return;
  throw Failure(
      ExitCode::kRefused,
      (check.name.empty() ? "the command " : "the command of check " + named(check.name) + " ") +
          receipts::one_line(refusal->problem),
      receipts::one_line(refusal->remedy));
}

/// Who approves, if anybody does.
std::optional<std::string> ask(const RunContext& context, const matrix::Check& check,
                               const std::string& rule) {
  if (check.approve.contains("*") || check.approve.contains(rule)) return "matrix";
  if (context.options.yes) return "--yes";
  const Workspace& workspace = context.project.workspace;
  const bool unconfined = context.options.sandbox == sandbox::kNoSandbox;
  const std::string setting = (unconfined ? "none " : "auto ") +
                              std::string(name_of(network_of(check, context.project.matrix)));
  const std::string name = receipts::sha256(receipts::join({workspace.root, setting, rule,
                                                            matrix::canonical_form(check.command)},
                                                           {"\0", 1}))
                               .hex();
  if (workspace.state && access((*workspace.state / kApprovals / name).c_str(), F_OK) == 0)
    return "remembered";
  if (isatty(STDIN_FILENO) != 1 || isatty(STDERR_FILENO) != 1 ||
      context.console.platform() != Platform::kPlain)
    return std::nullopt;

  context.console.flush();
  std::cerr << "Check " << named(check.name) << " needs approval by the rule " << named(rule)
            << ":\n  " << receipts::one_line(redacted(context.secrets, command_text(check.command)))
            << "\nRun it? [y]es, [a]lways for this exact command, [N]o: ";
  std::string reply;
  std::getline(std::cin, reply);
  if (reply == "a" || reply == "always") {
    const os::Fd folder = open_state(workspace.state, kApprovals);
    write_atomically(folder.get(), name, "", kPrivateFile);
    evict_oldest(folder.get(), kMaxRemembered);
  } else if (reply != "y" && reply != "yes") {
    return std::nullopt;
  }
  return "prompt";
}

}  // namespace

void screen_command(const matrix::Check& check, const matrix::Matrix& matrix,
                    std::string_view backend) {
  refuse(check, screen(check.command, matrix.rules, containment_of(check, matrix, backend),
                       [](const std::string&) { return true; }));
}

void screen_matrix(const matrix::Matrix& matrix, std::string_view backend) {
  for (const matrix::Check& check : matrix.checks) {
    refuse(check, admit(check.command, matrix.rules));
    screen_command(check, matrix, backend);
  }
}

void get_approvals(const RunContext& context, receipts::RunRecord& record) {
  const matrix::Matrix& matrix = context.project.matrix;
  for (std::size_t i = 0; i < matrix.checks.size(); ++i) {
    const matrix::Check& check = matrix.checks[i];
    const Containment containment = containment_of(check, matrix, context.options.sandbox);
    if (record.checks[i].reason == receipts::Reason::kNotSelected ||
        containment == Containment::kFull)
      continue;
    refuse(check, screen(check.command, matrix.rules, containment, [&](const std::string& rule) {
             const auto by = ask(context, check, rule);
             if (by) record.checks[i].approvals[rule] = *by;
             return by.has_value();
           }));
  }
}

}  // namespace verigate::runner
