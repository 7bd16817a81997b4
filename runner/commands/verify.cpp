// `verify`, and `fingerprint`, which prints what it compares.

#include <unistd.h>

#include <algorithm>

#include "matrix/values.hpp"
#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "runner/commands/commands.hpp"
#include "runner/fingerprint/uncommitted.hpp"
#include "runner/git/notes.hpp"
#include "runner/report/acceptance.hpp"
#include "runner/report/report.hpp"
#include "runner/store/keys.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {
namespace {

using receipts::Evidence;
using receipts::Json;
using receipts::one_line;
using receipts::Tone;

/// The result is never freed: the process is about to end, and freeing a large one takes
/// milliseconds.
const Baseline& baseline_of(const Workspace& workspace, const Environment& env) {
  Console console(STDERR_FILENO, env);
  static const Baseline* kept = nullptr;
  kept = new Baseline(take_baseline(workspace, env, {.progress = console.progress()}));
  return *kept;
}

Json::Array as_array(const auto& names) { return {names.begin(), names.end()}; }

std::string as_json(const receipts::Decision& decision) {
  const std::optional<Digest>& fingerprint = decision.fingerprint;
  Json::Array reasons;
  for (const receipts::Rejection& rejection : decision.rejections) {
    reasons.emplace_back(
        Json::Object{{"reason", receipts::name_of(rejection.objection)},
                     {"receipt", rejection.receipt.empty() ? Json() : Json(rejection.receipt)},
                     {"message", rejection.problem},
                     {"remedy", rejection.remedy}});
  }
  Json::Array carried;
  for (const auto& [check, origin] : decision.caveats.carried) carried.emplace_back(check);
  Json::Array signers;
  for (const auto& [name, time] : decision.sign_offs)
    signers.emplace_back(Json::Object{{"name", name}, {"signed_at", receipts::format_time(time)}});
  return Json(Json::Object{{"accepted", reasons.empty()},
                           {"fingerprint", fingerprint ? Json(fingerprint->hex()) : Json()},
                           {"rejections", reasons},
                           {"exact", reasons.empty() && decision.caveats.is_exact()},
                           {"ignored", as_array(decision.caveats.ignored.paths)},
                           {"touched", as_array(decision.caveats.touched.paths)},
                           {"carried", carried},
                           {"flaky", as_array(decision.caveats.flaky)},
                           {"allowed_failures", as_array(decision.caveats.allowed_failures)},
                           {"signers", signers}})
      .dump();
}

std::string as_text(const receipts::Decision& decision, const std::vector<std::string>& checks,
                    bool is_commit, receipts::Style style) {
  if (decision.rejections.empty()) return describe_acceptance(decision, checks, is_commit, style);
  std::string text;
  for (const receipts::Rejection& rejection : decision.rejections) {
    text +=
        style.paint(Tone::kBad, "REJECTED") + "  " +
        one_line((rejection.receipt.empty() ? "" : rejection.receipt + ": ") + rejection.problem);
    text += "\n  " + one_line(rejection.remedy) + "\n";
  }
  return text;
}

/// A commit, or the files here.
struct Subject {
  std::optional<std::string> tree;
  std::function<Digest()> fingerprint;
  std::map<std::string, Digest> ignore_files;
  std::function<std::optional<std::string>()> tree_when_committed;
};

Subject subject_of(const git::Revision& commit, const Environment& env) {
  return {commit.tree, [&] { return fingerprint_of(commit, env, AbsentSubmodules::kCount); }};
}

Subject subject_of(const Workspace& workspace, const Baseline& baseline, const Environment& env) {
  const auto tree = [&] {
    const Baseline with_ids = take_baseline(workspace, env, {.with_sha1 = true});
    return tree_to_check_out(with_ids, find_uncommitted(with_ids));
  };
  return {std::nullopt, [&] { return baseline.fingerprint; }, baseline.coverage.outside_files,
          tree};
}

/// With the fingerprint of the subject, if it is rejected and that was needed.
receipts::Decision decide(const SelectedMatrix& chosen, const std::vector<Evidence>& evidence,
                          const Subject& subject, const Trust& trust, bool some_will_do,
                          const Environment& env) {
  const auto& [tree, take_fingerprint, ignore_files, tree_when_committed] = subject;
  std::optional<Digest> present = tree ? std::nullopt : std::optional(take_fingerprint());
  receipts::Expectation expected = expectation_of(chosen, trust);
  expected.tree = tree;
  if (tree_when_committed) expected.tree_when_committed = tree_when_committed;
  if (!trust.allow_local_ignores) expected.ignore_files = ignore_files;
  expected.fingerprint = [&] {
    return present ? *present : present.emplace(subject.fingerprint());
  };
  const bool any_readable = std::ranges::any_of(
      evidence, [](const Evidence& receipt) { return receipt.bytes.has_value(); });
  const auto keys = any_readable ? verifying_keys(trust.key_files, trust.public_keys, env)
                                 : std::vector<receipts::Key>();
  if (any_readable && keys.empty() && expected.signers.empty())
    throw Failure(ExitCode::kRefused, "there is no key to check a signature with",
                  "Give the key that signed the receipt, through --key-file, --public-key or "
                  "VERIGATE_KEY; or with --matrix-from, a commit whose 'signers' list it.");
  receipts::Decision decision =
      (some_will_do ? receipts::verify_some : receipts::verify)(evidence, keys, expected);
  if (!decision.fingerprint) decision.fingerprint = present;
  return decision;
}

Answer answer(const SelectedMatrix& chosen, const std::vector<Evidence>& evidence,
              const Subject& subject, const Trust& trust, bool from_notes, bool json,
              const Environment& env) {
  Console console(STDERR_FILENO, env);
  if (chosen.notice) console.warn(*chosen.notice);
  const receipts::Decision decision = decide(chosen, evidence, subject, trust, from_notes, env);
  const bool accepted = decision.rejections.empty();
  const auto text = [&](receipts::Style style) {
    return as_text(decision, chosen.selected, subject.tree.has_value(), style);
  };
  set_github_outputs(env, outputs_of(decision));
  if (!accepted) console.command(tell_github_of_error(env, "rejected", text({})));
  return {json ? as_json(decision) : text(style_for(STDOUT_FILENO, env)),
          accepted ? ExitCode::kPassed : ExitCode::kFailed};
}

}  // namespace

std::vector<receipts::Signer> keys_of(const std::vector<matrix::Signer>& signers) {
  std::vector<receipts::Signer> keys;
  keys.reserve(signers.size());
  for (const auto& [name, line] : signers)
    keys.push_back({name, receipts::Key::from_public_line(line)});
  return keys;
}

receipts::Expectation expectation_of(const SelectedMatrix& chosen, const Trust& trust) {
  const matrix::Backend demand = chosen.matrix.sandbox;
  if (chosen.selected.empty())
    throw Failure(ExitCode::kRefused, "no check falls to this shard, so there is nothing to verify",
                  "Drop --shard.");
  return {.matrix = chosen.identity.digest,
          .checks = chosen.selected,
          .backend = demand == matrix::Backend::kAuto ? std::nullopt
                                                      : std::optional<std::string>(name_of(demand)),
          .guarantees = receipts::guarantees_for(name_of(chosen.matrix.profile)),
          .allow_unsandboxed = trust.allow_unsandboxed,
          .max_age = trust.max_age
                         ? std::optional(matrix::parse_duration(*trust.max_age, {"--max-age"}))
                         : std::nullopt,
          .now = std::chrono::system_clock::now(),
          .clean = trust.clean || chosen.matrix.clean,
          .signers = keys_of(chosen.trusted_signers)};
}

receipts::Decision weigh(const std::vector<Evidence>& evidence, const git::Revision& commit,
                         const SelectedMatrix& chosen, const Trust& trust, const Environment& env) {
  return decide(chosen, evidence, subject_of(commit, env), trust, true, env);
}

receipts::Decision weigh(const std::vector<Evidence>& evidence, const Project& project,
                         const Trust& trust, const Environment& env) {
  const Baseline baseline = take_baseline(project.workspace, env, {});
  return decide(project, evidence, subject_of(project.workspace, baseline, env), trust, true, env);
}

Answer verify(const Selection& selection, const ReceiptQuery& query, const Trust& trust, bool json,
              const Environment& env) {
  if (query.notes && !query.files.empty())
    throw Failure(ExitCode::kRefused, "--notes takes no receipt files",
                  "Attach them first, or drop --notes.");
  const std::vector<fs::path> files = receipt_files(selection, query, env);
  std::vector<Evidence> evidence(files.size());
  std::ranges::transform(files, evidence.begin(), read_evidence);
  if (query.commit || query.notes) {
    const git::Revision revision(start_folder(selection), query.commit.value_or("HEAD"), env);
    return answer(load_matrix(revision, selection, env),
                  query.notes ? git::attached_receipts(revision) : evidence,
                  subject_of(revision, env), trust, query.notes, json, env);
  }
  Project project = load_project(selection, env);
  for (const fs::path& file : files) {
    // Results that were downloaded into the workspace were not there when they were made.
    const auto real = os::real_path(file);
    if (!real || !fs::is_regular_file(*real)) continue;
    project.workspace.own_paths.push_back(*real);
    if (real->filename() == kReceiptFile && holds_only_results(real->parent_path()))
      project.workspace.own_paths.push_back(real->parent_path());
  }
  const Baseline& baseline = baseline_of(project.workspace, env);
  return answer(project, evidence, subject_of(project.workspace, baseline, env), trust, false, json,
                env);
}

Answer fingerprint(const Selection& selection, const std::optional<std::string>& commit,
                   const Environment& env) {
  if (commit)
    return {fingerprint_of({start_folder(selection), *commit, env}, env, AbsentSubmodules::kSkip)
                .hex() +
            "\n"};
  const Site site = find_site(selection, env);
  return {
      baseline_of(site.matrix_file ? load_project(selection, env).workspace : site.workspace, env)
          .fingerprint.hex() +
      "\n"};
}

}  // namespace verigate::runner
