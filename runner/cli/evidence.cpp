#include "runner/cli/evidence.hpp"

#include <unistd.h>

#include <algorithm>

#include "matrix/values.hpp"
#include "receipts/receipt.hpp"
#include "receipts/record_json.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/cli/answer.hpp"
#include "runner/fingerprint/revision.hpp"
#include "runner/git/notes.hpp"
#include "runner/report/github.hpp"
#include "runner/store/keys.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {
namespace {

using receipts::Evidence;
using receipts::Json;
using receipts::one_line;
using receipts::Tone;

/// It is never freed: the process is about to end, and a large one takes milliseconds to take
/// apart.
const Baseline& baseline_of(const Workspace& workspace, const Environment& env) {
  Console console(STDERR_FILENO, env);
  static const Baseline* kept = nullptr;
  kept = new Baseline(take_baseline(workspace, env, {.progress = console.progress()}));
  return *kept;
}

std::vector<fs::path> resolve_all(const Selection& selection, std::vector<fs::path> paths) {
  for (fs::path& path : paths) path = selection.resolve(path);
  return paths;
}

std::vector<fs::path> receipt_files(const Invocation& call, const Environment& env) {
  if (!call.receipts.empty()) return resolve_all(call.selection, call.receipts);
  if (call.notes) return {};
  const Selection& selection = call.selection;
  return {(selection.matrix_from && !call.commit ? load_project(selection, env).results
                                                 : find_site(selection, env).results) /
          kReceiptFile};
}

Evidence read_evidence(const fs::path& file) {
  try {
    return {.name = for_display(file),
            .bytes = read_named_file(file, receipts::kMaxEnvelopeBytes + 1)};
  } catch (const std::system_error&) {
    return {.name = for_display(file)};
  }
}

/// Believes nothing of it.
std::pair<receipts::Envelope, receipts::RunRecord> open_receipt(const fs::path& file) {
  const Evidence evidence = read_evidence(file);
  if (!evidence.bytes)
    throw Failure(ExitCode::kRefused, "there is no readable receipt at " + named(evidence.name),
                  "Run 'verigate run' first, or name the receipt.");
  try {
    const receipts::Envelope envelope = receipts::read_envelope(*evidence.bytes);
    return {envelope, record_of(envelope)};
  } catch (const receipts::Malformed& error) {
    throw Failure(ExitCode::kRefused,
                  named(evidence.name) + " is not a usable receipt: " + one_line(error.what()),
                  "Name a receipt.json that 'verigate run' wrote.");
  }
}

std::string as_json(const receipts::Decision& decision, const std::optional<Digest>& fingerprint) {
  Json::Array reasons;
  for (const receipts::Rejection& rejection : decision.rejections) {
    reasons.emplace_back(
        Json::Object{{"reason", receipts::name_of(rejection.objection)},
                     {"receipt", rejection.receipt.empty() ? Json() : Json(rejection.receipt)},
                     {"message", rejection.problem},
                     {"remedy", rejection.remedy}});
  }
  return Json(Json::Object{{"accepted", reasons.empty()},
                           {"fingerprint", fingerprint ? Json(fingerprint->hex()) : Json()},
                           {"rejections", reasons}})
      .dump();
}

std::string as_text(const receipts::Decision& decision, const receipts::Expectation& expected,
                    receipts::Style style) {
  if (decision.rejections.empty()) {
    return style.paint(Tone::kGood, "ACCEPTED") + "  " + receipts::join(expected.checks, ", ") +
           " passed on exactly " + (expected.tree ? "this commit's files (" : "these files (") +
           receipts::abbreviated(decision.fingerprint.value()) + ")\n";
  }
  std::string text;
  for (const receipts::Rejection& rejection : decision.rejections) {
    text +=
        style.paint(Tone::kBad, "REJECTED") + "  " +
        one_line((rejection.receipt.empty() ? "" : rejection.receipt + ": ") + rejection.problem);
    text += "\n  " + one_line(rejection.remedy) + "\n";
  }
  return text;
}

receipts::Expectation expectation_of(const SelectedMatrix& chosen, const Invocation& call) {
  const matrix::Backend demand = chosen.matrix.sandbox;
  std::vector<std::string> guarantees = {"path_rules"};
  if (chosen.matrix.profile != matrix::Profile::kDevelopment)
    guarantees.emplace_back(
        chosen.matrix.profile == matrix::Profile::kCi ? "no_network" : "no_unfiltered_network");
  if (chosen.selected.empty())
    throw Failure(ExitCode::kRefused, "no check falls to this shard, so there is nothing to verify",
                  "Drop --shard.");
  return {.matrix = chosen.identity.digest,
          .checks = chosen.selected,
          .backend = demand == matrix::Backend::kAuto ? std::nullopt
                                                      : std::optional<std::string>(name_of(demand)),
          .guarantees = guarantees,
          .allow_unsandboxed = call.allow_unsandboxed,
          .max_age = call.max_age
                         ? std::optional(matrix::parse_duration(*call.max_age, {"--max-age"}))
                         : std::nullopt,
          .now = std::chrono::system_clock::now()};
}

/// A commit, or the files here.
struct Subject {
  std::optional<std::string> tree;
  std::function<Digest()> fingerprint;
  std::map<std::string, Digest> ignore_files;
};

ExitCode decide(const Invocation& call, const Environment& env, const SelectedMatrix& chosen,
                const std::vector<Evidence>& evidence, const Subject& subject) {
  const auto& [tree, take_fingerprint, ignore_files] = subject;
  Console console(STDERR_FILENO, env);
  if (chosen.notice) console.warn(*chosen.notice);
  std::optional<Digest> present = tree ? std::nullopt : std::optional(take_fingerprint());
  receipts::Expectation expected = expectation_of(chosen, call);
  expected.tree = tree;
  if (!call.allow_local_ignores) expected.ignore_files = ignore_files;
  expected.fingerprint = [&] {
    return present ? *present : present.emplace(subject.fingerprint());
  };
  const bool any_readable = std::ranges::any_of(
      evidence, [](const Evidence& receipt) { return receipt.bytes.has_value(); });
  const auto keys = any_readable
                        ? verifying_keys(resolve_all(call.selection, call.key_files),
                                         resolve_all(call.selection, call.public_keys), env)
                        : std::vector<receipts::Key>();
  const receipts::Decision decision =
      (call.notes ? receipts::verify_some : receipts::verify)(evidence, keys, expected);

  const bool accepted = decision.rejections.empty();
  if (decision.fingerprint) present = decision.fingerprint;
  set_github_outputs(env, {{"result", accepted ? "accepted" : "rejected"},
                           {"fingerprint", present ? present->hex() : ""}});
  if (!accepted)
    console.command(tell_github_of_error(env, "rejected", as_text(decision, expected, {})));
  console.flush();
  return answer(call.json ? as_json(decision, present)
                          : as_text(decision, expected, style_for(STDOUT_FILENO, env)),
                accepted ? ExitCode::kPassed : ExitCode::kFailed);
}

}  // namespace

ExitCode verify(const Invocation& call, const Environment& env) {
  if (call.notes && !call.receipts.empty())
    throw Failure(ExitCode::kRefused, "--notes takes no receipt files",
                  "Attach them first, or drop --notes.");
  const std::vector<fs::path> files = receipt_files(call, env);
  std::vector<Evidence> evidence(files.size());
  std::ranges::transform(files, evidence.begin(), read_evidence);
  if (call.commit || call.notes) {
    const git::Revision commit(start_folder(call.selection), call.commit.value_or("HEAD"), env);
    return decide(call, env, load_matrix(commit, call.selection, env),
                  call.notes ? git::attached_receipts(commit) : evidence,
                  {commit.tree(), [&] { return fingerprint_of(commit, env); }});
  }
  Project project = load_project(call.selection, env);
  for (const fs::path& file : files) {
    // Results that were downloaded into the workspace were not there when they were made.
    const auto real = os::real_path(file);
    if (!real || !fs::is_regular_file(*real)) continue;
    project.workspace.own_paths.push_back(*real);
    if (real->filename() == kReceiptFile && holds_only_results(real->parent_path()))
      project.workspace.own_paths.push_back(real->parent_path());
  }
  const Baseline& baseline = baseline_of(project.workspace, env);
  return decide(
      call, env, project, evidence,
      {std::nullopt, [&] { return baseline.fingerprint; }, baseline.coverage.outside_files});
}

ExitCode show(const Invocation& call, const Environment& env) {
  const receipts::RunRecord record = open_receipt(receipt_files(call, env).front()).second;
  if (call.json) return answer(to_json(record).dump());
  return answer(
      describe(record, style_for(STDOUT_FILENO, env)) +
      "\nThis is what the receipt says. 'verigate verify' tells whether to believe it.\n");
}

ExitCode attach(const Invocation& call, const Environment& env) {
  const git::Revision commit(start_folder(call.selection), call.commit.value_or("HEAD"), env);
  const std::vector<fs::path> files = receipt_files(call, env);
  std::vector<receipts::Envelope> envelopes;
  for (const fs::path& file : files) {
    const auto [envelope, record] = open_receipt(file);
    const std::string name = named(for_display(file));
    if (record.result != receipts::Result::kPassed)
      throw Failure(ExitCode::kRefused, name + " records a failed run", "Attach one that passed.");
    if (record.tree != commit.tree() && record.fingerprint != fingerprint_of(commit, env)) {
      throw Failure(
          ExitCode::kRefused, name + " is for other files than the commit has",
          "Commit exactly the files that were checked, or name the commit with --commit.");
    }
    envelopes.push_back(envelope);
  }
  for (const receipts::Envelope& envelope : envelopes) git::attach_receipt(commit, envelope);
  return answer("Attached " + receipts::count_of(files.size(), "receipt") + " to " +
                commit.commit().substr(0, 12) + ". To share: git push origin " + git::kNotesRef +
                "\n");
}

ExitCode fingerprint(const Invocation& call, const Environment& env) {
  if (call.commit)
    return answer(fingerprint_of({start_folder(call.selection), *call.commit, env}, env).hex() +
                  "\n");
  const Site site = find_site(call.selection, env);
  return answer(
      baseline_of(site.matrix_file ? load_project(call.selection, env).workspace : site.workspace,
                  env)
          .fingerprint.hex() +
      "\n");
}

}  // namespace verigate::runner
