#include "runner/isolation/images.hpp"

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/signals.hpp"
#include "sandbox/backends.hpp"

namespace verigate::runner {
namespace {

constexpr const char* kEngineVariable = "VERIGATE_ENGINE";

/// An engine has many settings of its own, and no use for the signing key.
Environment engine_environment(Environment env) {
  std::erase_if(env, [](const auto& variable) { return variable.first.starts_with("VERIGATE_"); });
  return env;
}

bool is_stopped() { return stop_signal() != 0; }

std::string name_of(const sandbox::Engine& engine) { return engine.program.filename(); }

sandbox::Image pull(const sandbox::Engine& engine, const std::string& name, Console& console) {
  console.print("verigate: pulling " + named(name) + " with " + name_of(engine) + "\n");
  console.flush();
  try {
    pull_image(engine, name, is_stopped);
    if (auto image = find_image(engine, name, is_stopped)) return std::move(*image);
    throw sandbox::EngineError("the engine does not have it afterwards");
  } catch (const sandbox::EngineError& error) {
    throw_if_interrupted();
    throw Failure(ExitCode::kNoIsolation,
                  "cannot pull the image " + named(name) + ": " + receipts::one_line(error.what()),
                  "Check its name, the network, and that you are logged in to its registry.");
  }
}

}  // namespace

std::vector<sandbox::Engine> find_engines(const Environment& env, const fs::path& untrusted) {
  const std::string chosen = sandbox::value_of(env, kEngineVariable);
  if (!chosen.empty() && chosen != "docker" && chosen != "podman")
    throw Failure(ExitCode::kRefused, receipts::join({kEngineVariable, " is ", named(chosen)}, ""),
                  "Set it to 'docker' or 'podman', or unset it.");
  std::vector<sandbox::Engine> engines;
  for (const char* name : {"docker", "podman"}) {
    if (!chosen.empty() && chosen != name) continue;
    if (const auto program = sandbox::find_program(name, env, untrusted))
      engines.push_back({*program, engine_environment(env)});
  }
  return engines;
}

sandbox::Image require_image(const std::string& name, const Environment& env,
                             const fs::path& untrusted, Console* pulling) {
  std::optional<sandbox::Engine> working;
  std::vector<std::string> faults;
  for (const sandbox::Engine& engine : find_engines(env, untrusted)) {
    try {
      if (auto image = find_image(engine, name, is_stopped)) return std::move(*image);
      if (!working) working = engine;
    } catch (const sandbox::EngineError& error) {
      throw_if_interrupted();
      faults.push_back(receipts::one_line(error.what()));
    }
  }
  if (working && pulling != nullptr) return pull(*working, name, *pulling);
  const std::string others = receipts::join(faults, "; ");
  if (working)
    throw Failure(ExitCode::kNoIsolation,
                  name_of(*working) + " does not have the image " + named(name) +
                      (faults.empty() ? "" : " (and " + others + ")"),
                  receipts::join({"Run 'verigate setup' or '", name_of(*working), " pull ", name,
                                  "', or build the image."},
                                 ""));
  if (!faults.empty())
    throw Failure(ExitCode::kNoIsolation,
                  "cannot look for the image " + named(name) + ": " + others,
                  "Start the engine, and see that your user may use it.");
  const std::string chosen = sandbox::value_of(env, kEngineVariable);
  throw Failure(ExitCode::kNoIsolation,
                "the image " + named(name) + " needs " +
                    (chosen.empty() ? "docker or podman" : chosen) + ", which is not on PATH",
                "Install it. A check with an 'image' never runs on the host.");
}

void find_images(Project& project, std::vector<const matrix::Check*> checks, const Environment& env,
                 Console* pulling) {
  for (const matrix::Check& step : project.matrix.setup) checks.push_back(&step);
  for (const matrix::Check* check : checks) {
    if (!check->image.empty() && !project.images.contains(check->image))
      project.images[check->image] =
          require_image(check->image, env, project.workspace.real_root(), pulling);
  }
}

void try_container(const sandbox::Image& image, const fs::path& state) {
  const sandbox::Outcome trial =
      sandbox::make_container_backend()->run({.layer_place = state, .image = image}, {}, {});
  if (!trial.succeeded()) throw no_container(trial.detail);
}

void remove_abandoned_containers(const Workspace& workspace, const Environment& env,
                                 Console& console) {
  if (!workspace.state) return;
  for (const std::string& left :
       sandbox::remove_abandoned_containers(*workspace.state, engine_environment(env)))
    console.warn("from a run that was killed, " + receipts::one_line(left));
}

Failure no_container(const std::string& detail) {
  return {ExitCode::kNoIsolation, "the container cannot be set up: " + receipts::one_line(detail),
          std::ranges::find(sandbox::backends(), true, &sandbox::BackendKind::needs_image)->remedy};
}

}  // namespace verigate::runner
