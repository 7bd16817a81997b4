#include "runner/commands/bases.hpp"

#include <algorithm>

#include "runner/git/remote.hpp"

namespace verigate::runner {
namespace {

/// For an id, only its start.
std::string title_of_base(const std::string& name, const std::string& commit) {
  constexpr std::string_view kBranches = "refs/heads/";
  if (name == commit) return "the commit " + commit.substr(0, 12);
  return named(name.starts_with(kBranches) ? name.substr(kBranches.size()) : name);
}

}  // namespace

std::vector<Base> find_bases(const std::vector<std::string>& names, const git::Revision& head,
                             const SelectedMatrix& chosen, const Selection& selection,
                             const Environment& env) {
  std::vector<Base> bases;
  if (selection.matrix_from)
    bases.push_back({named(*selection.matrix_from), chosen.trusted_signers});
  bool is_own_base = !selection.matrix_from || chosen.identity.revision == head.commit;
  for (const std::string& name : names) {
    // What the CI services give as the commit before a branch's first push.
    if (name.size() == head.commit.size() && name.find_first_not_of('0') == std::string::npos)
      throw Failure(ExitCode::kRefused, "this is the first push, so nothing names the signers", "");
    Selection there = selection;
    there.matrix_from = git::Remote(head.location, *head.reader, {}, git::Remote::Caller::kJob, env)
                            .fetch_commit(name);
    const std::string title = title_of_base(name, *there.matrix_from);
    const SelectedMatrix theirs = load_matrix(head, there, env);
    if (!selection.matrix_from && theirs.identity.digest != chosen.identity.digest)
      throw Failure(ExitCode::kRefused, "the matrix here is not that of " + title,
                    "A change to the matrix is always run. Merge the base, if it changed there.");
    is_own_base = is_own_base && there.matrix_from == head.commit;
    bases.push_back({title, theirs.trusted_signers});
  }
  if (bases.empty())
    throw Failure(ExitCode::kRefused, "there is no base to take the signers from",
                  "Name one with --base or --matrix-from.");
  if (is_own_base)
    throw Failure(ExitCode::kRefused,
                  "this commit is its own base, and cannot name those who vouch for it", "");
  for (const Base& base : bases) {
    if (base.signers.empty())
      throw Failure(ExitCode::kRefused, "the matrix of " + base.title + " lists no signers",
                    "Those that a change adds count once it is merged.");
  }
  return bases;
}

std::vector<matrix::Signer> common_signers(const std::vector<Base>& bases) {
  std::vector<matrix::Signer> signers = bases.front().signers;
  for (const Base& base : bases) {
    std::erase_if(signers, [&](const matrix::Signer& signer) {
      return std::ranges::count(base.signers, signer.key, &matrix::Signer::key) == 0;
    });
  }
  return signers;
}

}  // namespace verigate::runner
