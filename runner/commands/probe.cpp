#include "sandbox/probe.hpp"

#include <unistd.h>

#include <algorithm>

#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "runner/commands/commands.hpp"
#include "runner/isolation/backend_choice.hpp"

namespace verigate::runner {

using receipts::Json;
using receipts::padded;
using receipts::Tone;

Answer probe(std::string_view backend_name, bool json, const Environment& env) {
  if (backend_name == sandbox::kNoSandbox)
    throw Failure(ExitCode::kRefused, "with --sandbox none there is nothing to probe",
                  "Drop --sandbox to probe the one that a run would use.");
  Console console(STDERR_FILENO, env);
  const auto backend = BackendChoice(backend_name, {}, env, 0).settle({}, console);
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
  const Json members = Json::Object{{"passed", all_hold}, {"backend", name}, {"claims", items}};
  return {json ? members.dump() : table, all_hold ? ExitCode::kPassed : ExitCode::kFailed};
}

}  // namespace verigate::runner
