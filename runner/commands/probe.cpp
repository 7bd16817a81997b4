#include "sandbox/probe.hpp"

#include <unistd.h>

#include <algorithm>

#include "matrix/values.hpp"
#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "runner/commands/commands.hpp"
#include "runner/isolation/backend_choice.hpp"
#include "runner/isolation/images.hpp"
#include "runner/store/state.hpp"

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

using Trial = std::pair<std::unique_ptr<sandbox::Backend>, std::vector<sandbox::Claim>>;

Trial try_host(std::string_view name, const Environment& env) {
  if (name == sandbox::kContainerSandbox)
    throw Failure(ExitCode::kRefused, "the container sandbox needs an image",
                  "Pass --image IMAGE.");
  Console console(STDERR_FILENO, env);
  auto backend = BackendChoice(name, {}, env, 0).settle({}, console);
  console.flush();
  auto claims = sandbox::probe(*backend);
  return {std::move(backend), std::move(claims)};
}

Trial try_image(std::string_view name, const std::string& image_name, const Environment& env) {
  if (name != kAutoSandbox && name != sandbox::kContainerSandbox)
    throw Failure(ExitCode::kRefused, "--image is for the container sandbox", "Drop --sandbox.");
  const sandbox::Image image = require_image(matrix::parse_image(image_name, {"--image"}), env, "");
  const fs::path state = state_folder(env).value_or("");
  try_container(image, state);
  auto backend = sandbox::make_container_backend();
  auto claims = sandbox::probe(*backend, image, state);
  return {std::move(backend), std::move(claims)};
}

}  // namespace

Answer probe(std::string_view backend_name, const std::optional<std::string>& image, bool json,
             const Environment& env) {
  if (backend_name == sandbox::kNoSandbox)
    throw Failure(ExitCode::kRefused, "with --sandbox none there is nothing to probe",
                  "Drop --sandbox to probe the one that a run would use.");
  const auto [backend, claims] =
      image ? try_image(backend_name, *image, env) : try_host(backend_name, env);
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
