#include "runner/commands/sign_off.hpp"

#include <unistd.h>

#include <algorithm>

#include <re2/re2.h>

#include "matrix/values.hpp"
#include "receipts/envelope.hpp"
#include "receipts/text.hpp"
#include "runner/check/command.hpp"
#include "runner/commands/bases.hpp"
#include "runner/commands/run.hpp"
#include "runner/fingerprint/uncommitted.hpp"
#include "runner/git/notes.hpp"
#include "runner/git/remote.hpp"
#include "runner/report/acceptance.hpp"

namespace verigate::runner {
namespace {

/// What a run with the same flags would check.
struct Job {
  Project project;
  fs::path root;
  git::Revision head;
  std::string tree;
  /// For a merge, the commit that was merged into the base: the one that its author signs off.
  std::optional<std::string> merged;
};

/// From the commit's own text, since a shallow clone hides its parents.
std::optional<std::string> second_parent(const git::Revision& commit, const Environment& env) {
  static const RE2 kParents(R"(^tree \w+\nparent \w+\nparent (\w+)\n)", RE2::Latin1);
  std::string parent;
  const std::string text =
      git::program_in(commit.location, env).ask({"cat-file", "commit", commit.commit});
  return RE2::PartialMatch(text, kParents, &parent) ? std::optional(parent) : std::nullopt;
}

Job job_of(const Selection& selection, SourceChoice source, const Environment& env,
           Console& console) {
  git::Revision head(start_folder(selection), source.commit.value_or("HEAD"), env);
  source.clean = false;
  Venue venue = open_venue(
      selection, source, [](const matrix::Matrix&) { return false; }, env, console.progress());
  if (venue.is_bare() && !selection.out)
    throw Failure(ExitCode::kRefused, "a bare repository has no place for the results", "");
  if (venue.project.selected.empty())
    throw Failure(ExitCode::kRefused, "no check falls to this shard", "");
  if (!venue.checkout) {
    std::vector<std::string> changed;
    for (const auto& [path, how] : find_uncommitted(
             take_baseline(venue.real, env, {.with_sha1 = true, .progress = console.progress()})))
      changed.push_back(path);
    if (!changed.empty())
      throw Failure(ExitCode::kRefused,
                    "the files here are not the commit's: " + receipts::some_of(changed),
                    "Have earlier steps write only to ignored paths.");
  }
  std::string tree = venue.checkout ? venue.checkout->source().tree : head.tree;
  auto merged = source.merge ? std::optional(head.commit) : second_parent(head, env);
  return {std::move(venue.project), venue.real.root, std::move(head), std::move(tree),
          std::move(merged)};
}

/// Why the signature of a receipt does not count.
std::string doubt_on_signer(const receipts::Envelope& envelope, const Job& job,
                            const std::vector<Base>& bases, const Selection& selection,
                            const Environment& env) {
  const auto signer_among = [&](const std::vector<matrix::Signer>& signers) {
    return receipts::signer_of(envelope, keys_of(signers));
  };
  const auto lacking =
      std::ranges::find_if(bases, [&](const Base& base) { return !signer_among(base.signers); });
  std::vector<matrix::Signer> known;
  for (const Base& base : bases)
    known.insert(known.end(), base.signers.begin(), base.signers.end());
  try {
    Selection own = selection;
    own.matrix_from.reset();
    std::ranges::copy(load_matrix(job.head, own, env).matrix.signers, std::back_inserter(known));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): It would only give a name.
  }
  const std::string base = (lacking == bases.end() ? bases.front() : *lacking).title;
  if (const auto name = signer_among(known))
    return "its signer " + named(*name) + " is not listed in " + base +
           ": either this change adds that signer, or the base has removed them";
  return "it is not signed by any of the signers of " + base +
         ": its key was never listed or has been removed, or it was altered";
}

std::string doubt_in_words(const receipts::Rejection& rejection, const Job& job) {
  using receipts::Objection;
  if (rejection.objection == Objection::kChecksNotCovered)
    return "it is partial, with " + rejection.problem;
  if (rejection.objection == Objection::kOtherWorkspace && job.merged)
    return "it is for " + job.merged->substr(0, 12) +
           ", and the base has moved, so the merged tree differs from that commit's";
  if (rejection.objection == Objection::kOtherMatrix)
    return rejection.problem + ", or for other flags, such as --profile";
  return rejection.problem;
}

/// The latest sign-off. Without one, `doubts` has a line for each receipt that is none.
std::optional<Acceptance> find_sign_off(const Job& job, const SignOffTerms& terms,
                                        const Selection& selection, const Environment& env,
                                        std::vector<std::string>& doubts) {
  const git::Revision& head = job.head;
  const std::vector<Base> bases = find_bases(terms.bases, head, job.project, selection, env);
  receipts::Expectation expected =
      expectation_of_sign_off(job.project, job.tree, common_signers(bases), terms.max_age);
  // With one more variable, such as a database's address, a check may run other tests.
  for (const matrix::Check* check : job.project.selected_checks()) {
    for (const std::string& name : names_to_pass(*check, env)) {
      if (!sandbox::value_of(env, name).empty()) expected.variables[check->name].insert(name);
    }
  }
  try {
    const git::Remote remote(head.location, *head.reader, {}, git::Remote::Caller::kJob, env);
    merge_notes(head.location, *head.reader, remote.fetch_notes());
  } catch (const Failure& failure) {
    doubts.push_back(std::string("the notes may be out of date: ") + failure.what());
  }
  const std::vector<receipts::Evidence> all = git::attached_receipts(
      *head.reader, {job.tree, head.commit, job.merged.value_or(head.commit)});
  if (all.empty()) doubts.emplace_back("no receipt is attached to this commit");
  const auto [latest, rejections] = weigh_sign_offs(all, expected);
  if (latest) return latest;
  for (const receipts::Rejection& rejection : rejections) {
    const auto receipt = std::ranges::find(all, rejection.receipt, &receipts::Evidence::name);
    doubts.push_back(
        receipts::join({"receipt ", std::to_string(receipt - all.begin() + 1), " in the notes: ",
                        rejection.objection == receipts::Objection::kSignature
                            ? doubt_on_signer(receipts::read_envelope(receipt->bytes.value()), job,
                                              bases, selection, env)
                            : doubt_in_words(rejection, job)},
                       ""));
  }
  return std::nullopt;
}

}  // namespace

receipts::Expectation expectation_of_sign_off(const SelectedMatrix& chosen, const std::string& tree,
                                              const std::vector<matrix::Signer>& signers,
                                              const std::optional<std::string>& max_age) {
  receipts::Expectation expected = expectation_of(chosen, {.max_age = max_age, .clean = true});
  expected.tree = tree;
  expected.ignore_files.emplace();
  expected.signers = keys_of(signers);
  return expected;
}

WeighedSignOffs weigh_sign_offs(const std::vector<receipts::Evidence>& all,
                                const receipts::Expectation& expected) {
  WeighedSignOffs weighed;
  for (const receipts::Evidence& receipt : all) {
    const receipts::Decision decision = receipts::verify({receipt}, {}, expected);
    for (const receipts::Rejection& rejection : decision.rejections)
      weighed.rejections.emplace_back(rejection).receipt = receipt.name;
    if (decision.rejections.empty() &&
        (!weighed.latest || weighed.latest->sign_off().time <= decision.sign_offs.at(0).time))
      weighed.latest = {receipts::read_envelope(receipt.bytes.value()), decision};
  }
  return weighed;
}

int accept_or_run(const Selection& selection, const RunOptions& options, const SignOffTerms& terms,
                  const Environment& env) {
  // A slip in it must not go unnoticed, as one more reason to run.
  if (terms.max_age) matrix::parse_duration(*terms.max_age, {"--max-age"});
  {
    Console console(STDOUT_FILENO, env);
    std::vector<std::string> doubts;
    std::optional<Job> job;
    std::optional<Acceptance> found;
    try {
      job = job_of(selection, options.source, env, console);
      found = find_sign_off(*job, terms, selection, env, doubts);
    } catch (const matrix::MatrixError& error) {
      doubts.push_back(describe(error.diagnostics().front()));
    } catch (const std::exception& error) {
      const Failure failure = as_failure(error);
      doubts.push_back(failure.what() + (failure.remedy().empty() ? "" : ". " + failure.remedy()));
    }
    if (found) {
      report_acceptance(*found, job->project, job->root, options.dotenv, env, console);
      console.flush();
      return static_cast<int>(ExitCode::kPassed);
    }
    report_doubts(doubts, env, console);
    console.flush();
  }
  return run(selection, options, false, env);
}

}  // namespace verigate::runner
