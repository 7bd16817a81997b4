#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "matrix/canonical.hpp"
#include "matrix/rules/classify.hpp"
#include "matrix/values.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/check/command.hpp"
#include "runner/gate/steps.hpp"
#include "runner/redaction/redactor.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

using matrix::Containment;

// Installing is what a step is for, and the sandbox keeps it to the workspace and the caches.
constexpr std::array<std::string_view, 4> kWorkOfSteps = {"global-install", "download-to-file",
                                                          "file-permission", "eval-exec"};
constexpr const char* kApprovals = "approvals";
constexpr std::size_t kMaxRemembered = 1000;

bool is_unconfined(const matrix::Check& check, std::string_view backend) {
  return backend == sandbox::kNoSandbox && runs_on_host(check);
}

Containment containment_of(const matrix::Check& check, const matrix::Matrix& matrix,
                           std::string_view backend) {
  if (is_unconfined(check, backend)) return Containment::kNone;
  // The development profile runs without a sandbox if none can be set up.
  const bool closed = network_of(check, matrix) == matrix::NetworkMode::kBlocked &&
                      check.network.connect.empty() &&
                      matrix.profile != matrix::Profile::kDevelopment;
  return closed ? Containment::kFull : Containment::kPartial;
}

void refuse(const std::string& title, const std::optional<matrix::Refusal>& refusal) {
  if (!refusal) return;
  throw Failure(ExitCode::kRefused, "the " + title + " " + receipts::one_line(refusal->problem),
                receipts::one_line(refusal->remedy));
}

/// Who approves, if anybody does.
std::optional<std::string> ask(const std::string& rule, const matrix::Command& command,
                               const matrix::Check& check, const Project& project,
                               const RunOptions& options, const SecretFinder& secrets,
                               Console& console) {
  if (check.approve.contains("*") || check.approve.contains(rule)) return "matrix";
  if (options.yes) return "--yes";
  const Workspace& workspace = project.workspace;
  const bool unconfined = is_unconfined(check, options.sandbox);
  if (check.is_step && !unconfined && std::ranges::count(kWorkOfSteps, rule) > 0) return "setup";
  std::string setting =
      (unconfined ? "none " : "auto ") + std::string(name_of(network_of(check, project.matrix)));
  for (const matrix::Server& server : check.network.connect)
    setting.append("\n").append(name_of(server));
  const std::string name = receipts::sha256(receipts::join({workspace.real_root(), setting, rule,
                                                            matrix::canonical_form(command)},
                                                           {"\0", 1}))
                               .hex();
  if (workspace.state && access((*workspace.state / kApprovals / name).c_str(), F_OK) == 0)
    return "remembered";
  if (isatty(STDIN_FILENO) != 1 || isatty(STDERR_FILENO) != 1 ||
      console.platform() != Platform::kPlain)
    return std::nullopt;

  console.flush();
  std::cerr << "The " << title_of(check) << " needs approval by the rule " << named(rule) << ":\n  "
            << receipts::one_line(redacted(secrets, command_text(command)))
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
  for (const auto& [title, command] : commands_of(check))
    refuse(title, screen(*command, matrix.rules, containment_of(check, matrix, backend),
                         [](const std::string&) { return true; }));
}

void screen_matrix(const matrix::Matrix& matrix, std::string_view backend) {
  for (const auto* list : {&matrix.setup, &matrix.checks}) {
    for (const matrix::Check& check : *list) {
      for (const auto& [title, command] : commands_of(check))
        refuse(title, admit(*command, matrix.rules));
      screen_command(check, matrix, backend);
      if (!check.fix) continue;
      const std::string title = "'fix' command of " + title_of(check);
      refuse(title, admit(*check.fix, matrix.rules));
      refuse(title, screen(*check.fix, matrix.rules, containment_of(check, matrix, backend),
                           [](const std::string&) { return true; }));
    }
  }
}

std::map<std::string, std::string> get_approvals(const matrix::Check& check, const Project& project,
                                                 const RunOptions& options,
                                                 const SecretFinder& secrets, Console& console) {
  std::map<std::string, std::string> approvals;
  const Containment containment = containment_of(check, project.matrix, options.sandbox);
  if (containment == Containment::kFull) return approvals;
  for (const auto& entry : commands_of(check)) {
    const matrix::Command& command = *entry.second;
    refuse(entry.first,
           screen(command, project.matrix.rules, containment, [&](const std::string& rule) {
             const auto by = ask(rule, command, check, project, options, secrets, console);
             if (by) approvals[rule] = *by;
             return by.has_value();
           }));
  }
  return approvals;
}

}  // namespace verigate::runner
