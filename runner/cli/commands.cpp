#include "runner/cli/commands.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "matrix/values.hpp"
#include "receipts/receipt.hpp"
#include "receipts/record_json.hpp"
#include "receipts/text.hpp"
#include "receipts/verification.hpp"
#include "runner/cli/answer.hpp"
#include "runner/cli/diagnosis.hpp"
#include "runner/gate/check_command.hpp"
#include "runner/gate/gate.hpp"
#include "runner/output/redactor.hpp"
#include "runner/output/secrets.hpp"
#include "runner/setup/init.hpp"
#include "runner/signals.hpp"
#include "runner/store/files.hpp"
#include "runner/store/keys.hpp"
#include "runner/store/results.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

using receipts::Json;
using receipts::one_line;
using receipts::Reason;
using receipts::Tone;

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
  const receipts::RunRecord record = run_gate(project, call.run, env, console);
  if (call.json) console.print_to(STDOUT_FILENO, to_json(record).dump());
  return exit_code_of(record);
}

Digest fingerprint_of(const Workspace& workspace, const Environment& env) {
  Console console(STDERR_FILENO, env);
  const auto progress = [&](const std::string& status) { console.show_progress(status); };
  return take_survey(workspace, env, {.progress = progress}).fingerprint;
}

std::vector<fs::path> resolve_all(const Selection& selection, std::vector<fs::path> paths) {
  for (fs::path& path : paths) path = selection.resolve(path);
  return paths;
}

receipts::Evidence read_evidence(const fs::path& file) {
  try {
    return {.name = for_display(file),
            .bytes = read_named_file(file, receipts::kMaxEnvelopeBytes + 1)};
  } catch (const std::system_error&) {
    return {.name = for_display(file)};
  }
}

std::string decision_as_json(const std::vector<receipts::Rejection>& rejections,
                             const Digest& fingerprint) {
  Json::Array reasons;
  for (const receipts::Rejection& rejection : rejections) {
    reasons.emplace_back(
        Json::Object{{"reason", receipts::name_of(rejection.objection)},
                     {"receipt", rejection.receipt.empty() ? Json() : Json(rejection.receipt)},
                     {"message", rejection.problem},
                     {"remedy", rejection.remedy}});
  }
  return Json(Json::Object{{"accepted", rejections.empty()},
                           {"fingerprint", fingerprint.hex()},
                           {"rejections", reasons}})
      .dump();
}

std::string decision_as_text(const std::vector<receipts::Rejection>& rejections,
                             const receipts::Expectation& expected, receipts::Style style) {
  if (rejections.empty()) {
    return style.paint(Tone::kGood, "ACCEPTED") + "  " + receipts::join(expected.checks, ", ") +
           " passed on exactly these files (" + receipts::abbreviated(expected.fingerprint) + ")\n";
  }
  std::string text;
  for (const receipts::Rejection& rejection : rejections) {
    text += style.paint(Tone::kBad, "REJECTED") + "  ";
    text +=
        one_line((rejection.receipt.empty() ? "" : rejection.receipt + ": ") + rejection.problem);
    text += "\n  " + one_line(rejection.remedy) + "\n";
  }
  return text;
}

ExitCode verify(const Invocation& call, const Environment& env) {
  Project project = load_project(call.selection, env);
  std::vector<fs::path> files = resolve_all(call.selection, call.receipts);
  if (files.empty()) files = {project.results / kReceiptFile};
  std::vector<receipts::Evidence> evidence;
  bool any_readable = false;
  for (const fs::path& file : files) {
    any_readable = evidence.emplace_back(read_evidence(file)).bytes || any_readable;
    // A receipt that was downloaded into the workspace was not there when it was made.
    if (const auto real = os::real_path(file); real && fs::is_regular_file(*real))
      project.workspace.own_paths.push_back(*real);
  }
  const auto keys = any_readable ? verifying_keys(resolve_all(call.selection, call.key_files), env)
                                 : std::vector<receipts::Key>();
  const receipts::Expectation expected = {
      .fingerprint = fingerprint_of(project.workspace, env),
      .matrix = project.identity.digest,
      .checks = project.selected,
      .backend = project.matrix.sandbox == matrix::Backend::kAuto
                     ? std::nullopt
                     : std::optional<std::string>(name_of(project.matrix.sandbox)),
      .network_blocked = project.matrix.profile == matrix::Profile::kCi,
      .allow_unsandboxed = call.allow_unsandboxed};
  const auto rejections = receipts::verify(evidence, keys, expected);
  return answer(call.json ? decision_as_json(rejections, expected.fingerprint)
                          : decision_as_text(rejections, expected, style_for(STDOUT_FILENO, env)),
                rejections.empty() ? ExitCode::kPassed : ExitCode::kFailed);
}

ExitCode show(const Invocation& call, const Environment& env) {
  const fs::path file = call.receipts.empty()
                            ? find_site(call.selection, env).results / kReceiptFile
                            : call.selection.resolve(call.receipts.front());
  const receipts::Evidence evidence = read_evidence(file);
  if (!evidence.bytes) {
    throw Failure(ExitCode::kRefused, "there is no readable receipt at " + named(evidence.name),
                  "Run 'verigate run' first, or name the receipt.");
  }
  try {
    const receipts::RunRecord record =
        receipts::record_of(receipts::read_envelope(*evidence.bytes));
    if (call.json) return answer(to_json(record).dump());
    return answer(
        describe(record, style_for(STDOUT_FILENO, env)) +
        "\nThis is what the receipt says. 'verigate verify' tells whether to believe it.\n");
  } catch (const receipts::Malformed& error) {
    throw Failure(ExitCode::kRefused,
                  named(evidence.name) + " is not a usable receipt: " + one_line(error.what()),
                  "Name a receipt.json that 'verigate run' wrote.");
  }
}

ExitCode validate(const Invocation& call, const Environment& env) {
  const Project project = load_project(call.selection, env);
  const matrix::Matrix& matrix = project.matrix;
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

ExitCode fingerprint(const Invocation& call, const Environment& env) {
  const Site site = find_site(call.selection, env);
  const Workspace workspace =
      site.matrix_file ? load_project(call.selection, env).workspace : site.workspace;
  return answer(fingerprint_of(workspace, env).hex() + "\n");
}

ExitCode keygen() {
  // `verigate keygen > file` should give a key file that the gate accepts.
  const auto output = status_at(STDOUT_FILENO, "");
  if (output && S_ISREG(output->st_mode) && output->st_size == 0)
    fchmod(STDOUT_FILENO, kPrivateFile);
  return answer(generate_key() + "\n");
}

ExitCode dispatch(const Invocation& call, const Environment& env) {
  switch (call.verb) {
    case Verb::kRun: return run(call, env);
    case Verb::kVerify: return verify(call, env);
    case Verb::kShow: return show(call, env);
    case Verb::kValidate: return validate(call, env);
    case Verb::kFingerprint: return fingerprint(call, env);
    case Verb::kKeygen: return keygen();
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
