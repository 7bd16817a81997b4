#include "runner/cli/diagnosis.hpp"

#include <unistd.h>

#include <algorithm>

#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "runner/cli/answer.hpp"
#include "runner/commands/doctor.hpp"
#include "runner/isolation/remedies.hpp"
#include "sandbox/probe.hpp"

namespace verigate::runner {

using receipts::Json;
using receipts::padded;
using receipts::Tone;

ExitCode probe(const Invocation& call, const Environment& env) {
  if (call.run.sandbox == sandbox::kNoSandbox)
    throw Failure(ExitCode::kRefused, "with --sandbox none there is nothing to probe",
                  "Drop --sandbox, or name another.");
  Console console(STDERR_FILENO, env);
  const auto backend = BackendChoice(call.run.sandbox, {}, env, 0).settle({}, console);
  console.flush();
  const std::vector<sandbox::Claim> claims = sandbox::probe(*backend);
  const bool all_hold = std::ranges::all_of(claims, &sandbox::Claim::holds);
  const receipts::Style style = style_for(STDOUT_FILENO, env);
  const auto row = [](const std::string& statement, const std::string& control,
                      const std::string& observed) {
    return padded(statement, 40) + padded(receipts::one_line(control) + " ", 15) +
           receipts::one_line(observed) + "\n";
  };
  std::string table =
      style.paint(Tone::kFaint, "        " + row("Claim", "Control", "In the sandbox"));
  Json::Array items;
  for (const sandbox::Claim& claim : claims) {
    table +=
        claim.holds ? style.paint(Tone::kGood, "passed  ") : style.paint(Tone::kBad, "FAILED  ");
    table += row(claim.statement, claim.control,
                 claim.observed + (claim.holds ? "" : " (expected " + claim.expected + ")"));
    items.emplace_back(Json::Object{{"name", claim.name},
                                    {"passed", claim.holds},
                                    {"control", claim.control},
                                    {"expected", claim.expected},
                                    {"observed", claim.observed}});
  }
  const std::string name(backend->name());
  table += all_hold ? "\nEvery claim of the " + name + " sandbox holds.\n"
                    : "\nDo not rely on the " + name + " sandbox on this host.\n";
  const Json json = Json::Object{{"passed", all_hold}, {"backend", name}, {"claims", items}};
  return answer(call.json ? json.dump() : table, all_hold ? ExitCode::kPassed : ExitCode::kFailed);
}

ExitCode doctor(const Invocation& call, const Environment& env) {
  if (call.apparmor_profile) return answer(apparmor_profile());
  const receipts::Style style = style_for(STDOUT_FILENO, env);
  std::string text;
  Json::Object members;
  ExitCode worst = ExitCode::kPassed;
  for (const Finding& finding : examine(call.selection, call.run.key_file, env)) {
    worst = std::max(worst, finding.code);
    const Tone trouble = finding.code == ExitCode::kPassed ? Tone::kWarning : Tone::kBad;
    text += style.paint(finding.remedy.empty() ? Tone::kGood : trouble, padded(finding.topic, 12)) +
            finding.text + "\n";
    if (!finding.remedy.empty()) text += "  " + finding.remedy + "\n";
    members.emplace_back(finding.topic, Json::Object{{"ok", finding.remedy.empty()},
                                                     {"status", finding.text},
                                                     {"remedy", finding.remedy}});
  }
  return answer(call.json ? Json(members).dump() : text, worst);
}

}  // namespace verigate::runner
