#include "runner/cli/dispatch.hpp"

#include <unistd.h>

#include <system_error>

#include "receipts/record_json.hpp"
#include "runner/base/signals.hpp"
#include "runner/gate/gate.hpp"
#include "runner/isolation/remedies.hpp"
#include "runner/report/report.hpp"

namespace verigate::runner {
namespace {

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

Answer answer(const Invocation& call, const Environment& env) {
  const Selection& selection = call.selection;
  switch (call.verb) {
    case Verb::kVerify: return verify(selection, call.query, call.trust, call.json, env);
    case Verb::kShow: return show(selection, call.query, call.json, env);
    case Verb::kAttach: return attach(selection, call.query, env);
    case Verb::kFingerprint: return fingerprint(selection, call.query.commit, env);
    case Verb::kInit: return init(start_folder(selection), env);
    case Verb::kValidate: return validate(selection, env);
    case Verb::kClassify: return classify(selection, call.command, call.json, env);
    case Verb::kKeygen:
      return call.public_half ? public_key(call.run.key_file, env) : keygen(call.ed25519);
    case Verb::kProbe: return probe(call.run.sandbox, call.json, env);
    case Verb::kDoctor:
      return call.apparmor_profile ? Answer{apparmor_profile()}
                                   : doctor(selection, call.run.key_file, call.json, env);
    case Verb::kRun:
    case Verb::kExec:
    case Verb::kPrint: break;
  }
  return {call.text};
}

/// An answer is the whole point of its command, so losing it is a failure.
ExitCode print(const Answer& answer, const Environment& env) {
  try {
    os::write_all(STDOUT_FILENO, Defuser(platform_of(env)).feed(answer.text));
  } catch (const std::system_error& error) {
    throw Failure(ExitCode::kGateFailed,
                  "cannot write to standard output: " + error.code().message(),
                  "Check where it leads.");
  }
  return answer.code;
}

}  // namespace

int carry_out(const Invocation& call, const Environment& env) {
  if (call.verb == Verb::kExec) return exec_command(call.exec, call.selection, call.run, env);
  const ExitCode code = call.verb == Verb::kRun ? run(call, env) : print(answer(call, env), env);
  return static_cast<int>(code) + (code == ExitCode::kSignalled ? stop_signal() : 0);
}

}  // namespace verigate::runner
