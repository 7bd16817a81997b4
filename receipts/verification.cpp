#include "receipts/verification.hpp"

#include <algorithm>
#include <array>
#include <variant>

#include "receipts/json.hpp"
#include "receipts/receipt.hpp"
#include "receipts/summary.hpp"
#include "receipts/text.hpp"

namespace verigate::receipts {
namespace {

constexpr std::array<std::string_view, 12> kObjections = {
    "missing",         "malformed",     "signature",  "failed-run",
    "other-workspace", "other-matrix",  "no-sandbox", "checks-not-covered",
    "too-old",         "local-ignores", "not-clean",  "withheld-variable"};

const std::string kRunAgain = "Run 'verigate run' to get a new receipt.";

/// A record whose signature holds.
struct Authentic : RunRecord {
  std::optional<std::string> signer;
};

Rejection bad_signature(const Envelope& envelope, std::vector<Key> keys,
                        const std::vector<Signer>& signers) {
  for (const Signer& signer : signers) keys.push_back(signer.key);
  if (envelope.signatures.empty())
    return {Objection::kSignature, "", "it has no signature", kRunAgain};
  const std::string& hint = envelope.signatures.front().key_id;
  if (std::ranges::count(keys, hint, &Key::id) > 0) {
    return {Objection::kSignature, "", "its signature does not match: it was altered after signing",
            kRunAgain};
  }
  return {Objection::kSignature, "",
          signers.empty() ? "its signature was not made with this key"
                          : "its signature was not made by a trusted signer, nor with this key",
          "Give the key that signed it, through --key-file, --public-key or VERIGATE_KEY; or "
          "with --matrix-from, a commit whose 'signers' list it."};
}

std::variant<Authentic, Rejection> authenticate(const Evidence& evidence,
                                                const std::vector<Key>& keys,
                                                const std::vector<Signer>& signers) {
  if (!evidence.bytes) {
    return Rejection{Objection::kMissing, "", "there is no readable receipt here",
                     "Run 'verigate run' first, or name the receipt."};
  }
  try {
    const Envelope envelope = read_envelope(*evidence.bytes);
    const auto signed_it = [&](const Key& key) { return is_signed_by(envelope, key); };
    const auto signer = signer_of(envelope, signers);
    if (!signer && std::ranges::none_of(keys, signed_it))
      return bad_signature(envelope, keys, signers);
    return Authentic{record_of(envelope), signer};
  } catch (const Malformed& error) {
    return Rejection{Objection::kMalformed, "",
                     std::string("it is not a usable receipt: ") + error.what(), kRunAgain};
  }
}

/// Says which checks had less of a sandbox than is expected, if any had.
std::optional<std::string> lapse_in_isolation(const RunRecord& record,
                                              const Expectation& expected) {
  const auto lapse = [&](const std::string& who, const SandboxRecord& sandbox,
                         bool any_backend) -> std::optional<std::string> {
    if ((any_backend || sandbox.backend == expected.backend.value_or(sandbox.backend)) &&
        enforced(sandbox, expected.guarantees))
      return std::nullopt;
    return who + " ran with no sandbox that meets the profile (backend '" + sandbox.backend + "')";
  };
  // A matrix's demand is for the checks that run on the host.
  if (auto found = lapse("its checks", record.sandbox, record.sandbox.backend == "container"))
    return found;
  for (const CheckRecord& check : record.checks) {
    if (!check.backend) continue;
    const SandboxRecord own = {*check.backend,
                               check.guarantees.value_or(std::map<std::string, bool>())};
    if (auto found = lapse("its check '" + check.name + "'", own, check.image.has_value()))
      return found;
  }
  return std::nullopt;
}

Rejection other_workspace(const RunRecord& record, const Expectation& expected) {
  if (expected.tree && record.unbound) {
    return {
        Objection::kOtherWorkspace, "",
        "it is for another workspace, and stands for no commit, because " + *record.unbound,
        a_check_moved_git(record)
            ? "Commit first, if it stashes. Have it read other versions in a clone under $TMPDIR."
            : "Run 'verigate run' in a fresh, full clone, with its submodules and no filter "
              "set up but LFS or git-crypt."};
  }
  if (!expected.fingerprint)
    return {Objection::kOtherWorkspace, "", "it is for another tree", kRunAgain};
  return {Objection::kOtherWorkspace, "",
          "it is for another workspace: its fingerprint is " + abbreviated(record.fingerprint) +
              (expected.tree ? ", and the commit has " : ", and the files here have ") +
              abbreviated(expected.fingerprint()),
          record.source.value_or("worktree") == "worktree" || expected.tree
              ? "Restore the files that were checked, or run 'verigate run' on these."
              : "It is for the files of a commit: name that with --commit, once it is made."};
}

bool is_for_these_files(const RunRecord& record, const Expectation& expected) {
  if (expected.tree)
    return !a_check_moved_git(record) &&
           (record.tree == expected.tree ||
            (expected.fingerprint && record.fingerprint == expected.fingerprint()));
  return record.fingerprint == expected.fingerprint() ||
         (record.clean.value_or(false) && record.tree &&
          record.tree == expected.tree_when_committed());
}

std::optional<Rejection> too_old(const RunRecord& record, const Expectation& expected) {
  const auto fault = [&](std::chrono::sys_seconds start,
                         std::chrono::milliseconds duration) -> std::optional<std::string> {
    constexpr std::chrono::minutes kClockSkew{5};
    const auto age = std::chrono::floor<std::chrono::seconds>(expected.now) - start;
    if (!expected.max_age || (age - duration <= *expected.max_age && age >= -kClockSkew))
      return std::nullopt;
    return format_time(start) +
           (age.count() < 0 ? ", which is in the future" : ", which is too old for --max-age");
  };
  if (const auto found = fault(record.started_at, record.duration))
    return Rejection{Objection::kTooOld, "", "it is from " + *found, kRunAgain};
  for (const CheckRecord& check : record.checks) {
    if (const auto found = check.carried ? fault(check.carried->started_at, {}) : std::nullopt)
      return Rejection{Objection::kTooOld, "",
                       join({"the pass of '", check.name, "' is carried from ", *found}, ""),
                       "Run 'verigate run' without --reuse."};
  }
  return std::nullopt;
}

std::optional<Rejection> withheld_variable(const RunRecord& record, const Expectation& expected) {
  for (const CheckRecord& check : record.checks) {
    if (check.status == Status::kSkipped || !expected.variables.contains(check.name)) continue;
    for (const std::string& name : expected.variables.at(check.name)) {
      if (std::ranges::count(check.environment, name) > 0) continue;
      return Rejection{Objection::kWithheldVariable, "",
                       join({"its check '", check.name, "' lacked the variable ", name,
                             ", which 'pass-env' would give it here"},
                            ""),
                       "Run again with that set."};
    }
  }
  return std::nullopt;
}

std::vector<Rejection> judge(const RunRecord& record, const Expectation& expected) {
  std::vector<Rejection> found;
  if (record.result != Result::kPassed) {
    found.push_back({Objection::kFailedRun, "", "it records a failed run: " + headline(record),
                     "Fix that, then run 'verigate run' again."});
  }
  if (!is_for_these_files(record, expected)) found.push_back(other_workspace(record, expected));
  if (expected.clean && !record.clean.value_or(false)) {
    found.push_back({Objection::kNotClean, "",
                     "its checks ran in a worktree, and not in a clean checkout",
                     "Run 'verigate run --clean'."});
  }
  if (!record.policy.locally_ignored.empty() &&
      expected.ignore_files.value_or(record.policy.ignore_files) != record.policy.ignore_files) {
    found.push_back({Objection::kLocalIgnores, "",
                     "its checks could see what only that machine's own ignore rules left out: " +
                         join(record.policy.locally_ignored, ", "),
                     "Remove that, or ignore it in .gitignore, and run again; or accept it with "
                     "--allow-local-ignores."});
  }
  if (auto rejection = too_old(record, expected)) found.push_back(std::move(*rejection));
  if (auto rejection = withheld_variable(record, expected)) found.push_back(std::move(*rejection));
  if (record.matrix.digest != expected.matrix) {
    found.push_back({Objection::kOtherMatrix, "", "it is for another matrix",
                     record.matrix.flags.empty()
                         ? "Run 'verigate run' with the present matrix."
                         : "That run used " + join(record.matrix.flags, ", ") +
                               ": give 'verify' the same, or run again without."});
  }
  if (const auto lapse = lapse_in_isolation(record, expected);
      lapse && !expected.allow_unsandboxed) {
    found.push_back({Objection::kNoSandbox, "", *lapse,
                     "Run again in a sandbox, or accept that with --allow-unsandboxed."});
  }
  return found;
}

struct Sorted {
  std::vector<Authentic> standing;
  std::vector<Rejection> rejections;
};

Sorted sort_out(const std::vector<Evidence>& evidence, const std::vector<Key>& keys,
                const Expectation& expected) {
  Sorted sorted;
  for (const Evidence& receipt : evidence) {
    const auto opened = authenticate(receipt, keys, expected.signers);
    const auto* record = std::get_if<Authentic>(&opened);
    std::vector<Rejection> found =
        record != nullptr ? judge(*record, expected) : std::vector{std::get<Rejection>(opened)};
    if (found.empty()) sorted.standing.push_back(*record);
    for (Rejection& rejection : found) {
      rejection.receipt = receipt.name;
      sorted.rejections.push_back(std::move(rejection));
    }
  }
  return sorted;
}

/// What the records with this fingerprint lack.
std::vector<Rejection> lacks(const std::vector<Authentic>& records, const Digest& fingerprint,
                             const Expectation& expected) {
  std::vector<std::string> uncovered = expected.checks;
  for (const RunRecord& record : records) {
    for (const CheckRecord& check : record.checks) {
      if ((check.status == Status::kPassed || is_excused(check)) &&
          record.fingerprint == fingerprint)
        std::erase(uncovered, check.name);
    }
  }
  if (uncovered.empty()) return {};
  return {{Objection::kChecksNotCovered, "", "checks not covered: " + join(uncovered, ", "),
           "Run them with 'verigate run --only " + join(uncovered, ",") +
               " --out DIR' and name that receipt too, or run the whole matrix."}};
}

/// For records that stand, and have one fingerprint.
Decision decision_on(const std::vector<Authentic>& records, const Expectation& expected) {
  const Digest& fingerprint = records.at(0).fingerprint;
  std::set<SignOff> sign_offs;
  for (const Authentic& record : records) {
    if (record.signer)
      sign_offs.insert(
          {*record.signer,
           record.started_at + std::chrono::floor<std::chrono::seconds>(record.duration)});
  }
  std::vector<Rejection> lacking = lacks(records, fingerprint, expected);
  if (!lacking.empty()) sign_offs.clear();
  return {std::move(lacking),
          fingerprint,
          caveats_of({records.begin(), records.end()}),
          {sign_offs.begin(), sign_offs.end()}};
}

}  // namespace

std::span<const std::string_view> names_of(Objection /*type*/) { return kObjections; }

std::optional<std::string> signer_of(const Envelope& envelope, const std::vector<Signer>& signers) {
  for (const Signer& signer : signers) {
    // The hint spares a check of every signature with every key.
    if (std::ranges::count(envelope.signatures, signer.key.id(), &Signature::key_id) > 0 &&
        is_signed_by(envelope, signer.key))
      return signer.name;
  }
  return std::nullopt;
}

Decision verify(const std::vector<Evidence>& evidence, const std::vector<Key>& keys,
                const Expectation& expected) {
  const auto [standing, rejections] = sort_out(evidence, keys, expected);
  if (!rejections.empty()) return {rejections};
  const Digest fingerprint = standing.at(0).fingerprint;
  if (std::ranges::count(standing, fingerprint, &RunRecord::fingerprint) != std::ssize(standing)) {
    return {{{Objection::kOtherWorkspace, "", "the receipts do not share one fingerprint",
              "Check the commit out the same way for every run."}}};
  }
  return decision_on(standing, expected);
}

Decision verify_some(const std::vector<Evidence>& evidence, const std::vector<Key>& keys,
                     const Expectation& expected) {
  auto [standing, rejections] = sort_out(evidence, keys, expected);
  std::vector<Authentic> exact = standing;
  std::erase_if(exact, [](const RunRecord& record) { return !caveats_of({record}).is_exact(); });
  for (std::vector<Authentic>* records : {&exact, &standing}) {
    const auto found = std::ranges::find_if(*records, [&](const RunRecord& record) {
      return lacks(*records, record.fingerprint, expected).empty();
    });
    if (found == records->end()) continue;
    const Digest fingerprint = found->fingerprint;
    std::erase_if(*records,
                  [&](const RunRecord& other) { return other.fingerprint != fingerprint; });
    return decision_on(*records, expected);
  }
  if (!standing.empty())
    rejections.push_back(lacks(standing, standing.front().fingerprint, expected).at(0));
  if (evidence.empty()) {
    rejections.push_back({Objection::kMissing, "", "no receipt is attached to this commit",
                          "Fetch the notes with 'verigate sync'."});
  }
  return {rejections};
}

}  // namespace verigate::receipts
