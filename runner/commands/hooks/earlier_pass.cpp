#include "runner/commands/hooks/earlier_pass.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "receipts/json.hpp"
#include "receipts/receipt.hpp"
#include "runner/git/notes.hpp"
#include "runner/reuse/passes.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

using receipts::Evidence;

Trust trust_for_hooks(const RunOptions& options, git::Reader& repository) {
  static const RE2 kTrue("(?i)true|yes|on|1");
  Trust trust = {.allow_local_ignores = RE2::FullMatch(
                     repository.config("verigate.allowlocalignores").value_or(""), kTrue)};
  if (options.key_file) trust.key_files = {*options.key_file};
  return trust;
}

/// By its own word, which only tells whether it is worth verifying.
std::optional<receipts::RunRecord> claim_of(const Evidence& receipt) {
  try {
    return record_of(receipts::read_envelope(receipt.bytes.value_or("")));
  } catch (const receipts::Malformed&) {
    return std::nullopt;
  }
}

/// With the last one. None if that records a failure of the commit, which outranks an older pass.
std::vector<Evidence> older_receipts(const git::Revision& commit, const Evidence& last,
                                     const SelectedMatrix& chosen, const Environment& env) {
  if (const auto claim = claim_of(last); claim && claim->tree == commit.tree && claim->reason)
    return {};
  std::vector<Evidence> all;
  try {
    all = git::attached_receipts(commit);
  } catch (const std::runtime_error&) {
    all.clear();  // Damaged notes cost a run, and not the push.
  }
  all.push_back(last);
  for (std::string& bytes : stored_receipts(state_folder(env), chosen.identity.digest))
    all.push_back({"", std::move(bytes)});
  return all;
}

}  // namespace

std::optional<Acceptance> earlier_sign_off(const git::Revision& commit, const Evidence& last,
                                           const SelectedMatrix& chosen,
                                           const receipts::Expectation& expected,
                                           const Environment& env) {
  return weigh_sign_offs(older_receipts(commit, last, chosen, env), expected).latest;
}

std::optional<receipts::Caveats> earlier_pass(const git::Revision& commit, const Evidence& last,
                                              const SelectedMatrix& chosen,
                                              const RunOptions& options,
                                              const Environment& env) try {
  const auto among = [&](std::vector<Evidence> evidence, const std::optional<std::string>& tree) {
    std::erase_if(evidence, [&](const Evidence& receipt) {
      const auto claim = claim_of(receipt);
      return !claim || claim->tree != tree;
    });
    const receipts::Decision decision =
        weigh(evidence, commit, chosen, trust_for_hooks(options, *commit.reader), env);
    return decision.rejections.empty() ? std::optional(decision.caveats) : std::nullopt;
  };
  if (auto caveats = among({last}, commit.tree)) return caveats;
  const std::vector<Evidence> all = older_receipts(commit, last, chosen, env);
  if (auto caveats = among(all, commit.tree)) return caveats;
  // To weigh one that names no tree, every file of the commit must be read.
  return among(all, std::nullopt);
} catch (const Failure&) {
  return std::nullopt;  // Such as for want of a key. The run makes one, or says what is wrong.
}

std::optional<receipts::Caveats> unchanged_pass(const Selection& selection, const Project& project,
                                                const RunOptions& options, const Environment& env,
                                                Console& console) {
  const receipts::Evidence last = read_evidence(project.results / kReceiptFile);
  if (!last.bytes || !has_inputs(project.matrix) ||
      std::ranges::none_of(project.matrix.checks, &matrix::Check::allow_failure))
    return std::nullopt;
  const auto repository = git::open_objects(project.workspace.repository.value(), env);
  const receipts::Decision decision =
      weigh({last}, project, trust_for_hooks(options, *repository), env);
  if (!decision.rejections.empty()) return std::nullopt;
  Venue venue = open_venue(selection, {}, &matrix::Matrix::clean, env, console.progress());
  for (const Intent& intent : plan_run(venue, options, env, console)) {
    if (!intent.carries && !decision.caveats.allowed_failures.contains(intent.name))
      return std::nullopt;
  }
  return decision.caveats;
}

}  // namespace verigate::runner
