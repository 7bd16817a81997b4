#include "runner/cli/commands.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "matrix/rules/classify.hpp"
#include "matrix/values.hpp"
#include "receipts/record_json.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/base/signals.hpp"
#include "runner/check/command.hpp"
#include "runner/cli/answer.hpp"
#include "runner/cli/diagnosis.hpp"
#include "runner/cli/evidence.hpp"
#include "runner/commands/init.hpp"
#include "runner/gate/gate.hpp"
#include "runner/gate/screening.hpp"
#include "runner/redaction/redactor.hpp"
#include "runner/redaction/secrets.hpp"
#include "runner/report/report.hpp"
#include "runner/store/keys.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

using receipts::one_line;
using receipts::Reason;

ExitCode exit_code_of(const receipts::RunRecord& record) {
  if (record.reason == Reason::kInterrupted) return ExitCode::kSignalled;
  if (record.reason == Reason::kWorkspaceChanged) return ExitCode::kWorkspaceChanged;
  if (record.reason == Reason::kIsolationUnavailable) return ExitCode::kNoIsolation;
  if (record.reason == Reason::kGateFailed) return ExitCode::kGateFailed;
  return record.result == receipts::Result::kPassed ? ExitCode::kPassed : ExitCode::kFailed;
}

ExitCode run(const Invocation& call, const Environment& env) {
  const Project project = load_project(call.selection, env);

  Console console(call.json ? STDERR_FILENO : STDOUT_FILENO, env);
  const RunResult result = run_gate(project, call.run, env, console);
  report_run(result, project, env, console);
  console.flush();
  // On a console of its own, so that it is not lost with progress that nobody reads.
  if (call.json) Console(STDOUT_FILENO, env).print(to_json(result.record).dump());
  return exit_code_of(result.record);
}

ExitCode validate(const Invocation& call, const Environment& env) {
  const Project project = load_project(call.selection, env);
  const matrix::Matrix& matrix = project.matrix;
  screen_matrix(matrix, kAutoSandbox);
  const SecretFinder secrets(secret_values(env), matrix.redact);
  std::string text = "The matrix is valid: " + receipts::count_of(matrix.checks.size(), "check") +
                     ", profile " + std::string(name_of(matrix.profile)) + ", workspace " +
                     std::string(name_of(matrix.workspace)) + " (" +
                     receipts::abbreviated(project.identity.digest) + ")\n";
  for (const matrix::Check& check : matrix.checks) {
    text +=
        "  " + check.name + ": " + one_line(redacted(secrets, command_text(check.command))) + "\n";
  }
  return answer(text);
}

ExitCode classify(const Invocation& call, const Environment& env) {
  const bool has_matrix = call.selection.file || (start_folder(call.selection) != "/" &&
                                                  find_site(call.selection, env).matrix_file);
  const matrix::RuleSet rules =
      has_matrix ? load_project(call.selection, env).matrix.rules : matrix::RuleSet{};
  if (call.list_rules == call.command.has_value())
    throw Failure(ExitCode::kRefused, "classify takes one command, or --list",
                  "Write it like: verigate classify 'make test'");
  const auto rulings =
      call.command ? std::vector{matrix::classify(
                                     matrix::parse_shell_line(*call.command, {"classify"}), rules)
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
  if (!call.json) return answer(text);
  return answer((call.command ? items.front() : Json(items)).dump());
}

ExitCode keygen(const Invocation& call, const Environment& env) {
  if (call.public_half) {
    const receipts::Key key = existing_key(call.run.key_file, env).key;
    if (key.kind() == receipts::Key::Kind::kPrivate) return answer(key.public_pem());
    throw Failure(
        ExitCode::kRefused, "only an Ed25519 key has a public half",
        "Give one through --key-file or VERIGATE_KEY. 'verigate keygen --ed25519' makes one.");
  }
  // `verigate keygen > file` should give a key file that the gate accepts.
  const auto output = status_at(STDOUT_FILENO, "");
  if (output && S_ISREG(output->st_mode) && output->st_size == 0)
    fchmod(STDOUT_FILENO, kPrivateFile);
  return answer(call.ed25519 ? receipts::Key::generate_ed25519() : random_hex() + "\n");
}

ExitCode dispatch(const Invocation& call, const Environment& env) {
  switch (call.verb) {
    case Verb::kRun: return run(call, env);
    case Verb::kVerify: return verify(call, env);
    case Verb::kShow: return show(call, env);
    case Verb::kValidate: return validate(call, env);
    case Verb::kFingerprint: return fingerprint(call, env);
    case Verb::kKeygen: return keygen(call, env);
    case Verb::kClassify: return classify(call, env);
    case Verb::kAttach: return attach(call, env);
    case Verb::kInit: return answer(write_first_matrix(start_folder(call.selection), env));
    case Verb::kProbe: return probe(call, env);
    case Verb::kDoctor: return doctor(call, env);
    case Verb::kExec:
    case Verb::kPrint: break;
  }
  return answer(call.text);
}

}  // namespace

int carry_out(const Invocation& call, const Environment& env) {
  if (call.verb == Verb::kExec) return exec_command(call.exec, call.selection, call.run, env);
  const ExitCode code = dispatch(call, env);
  return static_cast<int>(code) + (code == ExitCode::kSignalled ? stop_signal() : 0);
}

}  // namespace verigate::runner
