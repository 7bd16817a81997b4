#include "runner/gate/staging.hpp"

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/gate/check_loop.hpp"
#include "runner/workspace/isolated_view.hpp"
#include "runner/workspace/outputs.hpp"
#include "runner/workspace/rescue.hpp"

namespace verigate::runner {
namespace {

using matrix::WorkspaceMode;

void announce(const RunContext& context, const receipts::RunRecord& record) {
  const std::string mode = context.project.matrix.workspace == WorkspaceMode::kInPlace
                               ? ""
                               : ", " + record.policy.workspace;
  context.console.print(
      "verigate: " + receipts::count_of(context.project.selected.size(), "check") + " on " +
      receipts::abbreviated(record.fingerprint) + " (" +
      receipts::count_of(static_cast<std::uint64_t>(record.files), "file") + mode + "), sandbox " +
      record.sandbox.backend + ", network " + record.policy.network + "\n");
}

/// Uses an overlay if one can be mounted here, which only trying tells.
void prepare_view(const RunContext& context, const sandbox::Backend& backend, IsolatedView& view,
                  Confinement& confinement) {
  confinement.set_view(view.view());
  if (view.suits_overlay() && backend.run(confinement.policy(), {}, {}).succeeded()) return;
  context.console.print(
      "An overlay cannot serve here, so the checks get a private copy of the workspace.\n");
  view.become_copy(confinement.protected_paths(), context.progress());
  confinement.set_view(view.view());
}

std::optional<fs::path> rescue(const RunContext& context, const Survey& survey,
                               const Uncommitted& uncommitted) {
  const Rescue saved = save_uncommitted(context.project.workspace, survey, uncommitted);
  if (saved.warning) context.console.warn(*saved.warning);
  // Said now, because a gate that is killed can say nothing.
  if (saved.folder) {
    context.console.print(
        context.console.style().paint(
            receipts::Tone::kFaint, "Saved " + receipts::count_of(saved.files, "uncommitted file") +
                                        " until the run ends. If it is killed: " +
                                        restore_command(*saved.folder, context.project.workspace)) +
        "\n");
  }
  return saved.folder;
}

bool is_invalid(const receipts::RunRecord& record) {
  return std::ranges::count(record.checks, receipts::Status::kInvalid,
                            &receipts::CheckRecord::status) > 0;
}

}  // namespace

void stage_and_run(const RunContext& context, const Survey& survey, const Uncommitted& uncommitted,
                   const std::optional<fs::path>& key_file, RunOutput& output) {
  const Project& project = context.project;
  const WorkspaceMode mode = project.matrix.workspace;
  std::optional<IsolatedView> view;
  if (mode == WorkspaceMode::kIsolated) view.emplace(project.workspace, survey);
  Confinement confinement(project, survey, key_file, context.env);
  const auto backend = choose_backend(context.options.sandbox, project.matrix, confinement.policy(),
                                      context.console);
  const bool confined =
      backend->guarantees(confinement.policy()).contains(sandbox::Guarantee::kPathRules);
  output.record.policy = confinement.record();
  if (!confined) output.record.policy.network = "allowed";
  output.record.sandbox = record_of(*backend, confinement.policy());
  announce(context, output.record);

  if (view) prepare_view(context, *backend, *view, confinement);
  const auto rescued =
      mode == WorkspaceMode::kInPlace ? rescue(context, survey, uncommitted) : std::nullopt;
  Guard guard(project.workspace, survey, view ? std::optional(view->tree()) : std::nullopt,
              !confined, context.progress());
  run_checks(context, {survey, confinement, *backend, confined, guard, rescued}, output);

  if (!view || is_invalid(output.record)) return;
  for (const std::string& warning :
       copy_outputs_back(project.workspace, survey, view->tree(), project.matrix.outputs,
                         confinement.protected_paths())) {
    context.console.warn(warning);
  }
}

}  // namespace verigate::runner
