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

namespace {

std::string label_of(const sandbox::Claim& claim, const receipts::Style& style) {
  if (claim.untried) return style.paint(Tone::kWarning, "untried ");
  return claim.holds ? style.paint(Tone::kGood, "passed  ") : style.paint(Tone::kBad, "FAILED  ");
}

std::string conclusion(const std::vector<sandbox::Claim>& claims, const std::string& backend) {
  const auto held = std::ranges::count_if(claims, &sandbox::Claim::holds);
  const auto untried = std::ranges::count_if(claims, &sandbox::Claim::untried);
  if (held == std::ssize(claims)) return "Every claim of the " + backend + " sandbox holds.";
  if (held + untried < std::ssize(claims))
    return "Do not rely on the " + backend + " sandbox on this host.";
  const bool unreachable = std::ranges::any_of(claims, [](const sandbox::Claim& claim) {
    return claim.name == "tcp" &&
           (claim.control == "ENETUNREACH" || claim.control == "EADDRNOTAVAIL");
  });
  return "No claim of the " + backend + " sandbox failed, but " +
         receipts::count_of(static_cast<std::size_t>(untried), "claim") +
         " could not be tried: the same action fails here with no sandbox.\n" +
         (unreachable
              ? "The host's loopback is down. Run 'ip link set lo up' as root, and probe again."
              : "Probe again where the control works.");
}

}  // namespace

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
    table += label_of(claim, style);
    table += row(claim.statement, claim.control,
                 claim.observed +
                     (claim.holds || claim.untried ? "" : " (expected " + claim.expected + ")"));
    items.emplace_back(Json::Object{{"name", claim.name},
                                    {"passed", claim.holds},
                                    {"tried", !claim.untried},
                                    {"control", claim.control},
                                    {"expected", claim.expected},
                                    {"observed", claim.observed}});
  }
  const std::string name(backend->name());
  if (const auto fault = backend->loopback_fault())
    table += "\nChecks have no loopback here: " + receipts::one_line(*fault) + ".";
  table += "\n" + conclusion(claims, name) + "\n";
  const Json members = Json::Object{{"passed", all_hold}, {"backend", name}, {"claims", items}};
  return {json ? members.dump() : table, all_hold ? ExitCode::kPassed : ExitCode::kFailed};
}

}  // namespace verigate::runner
