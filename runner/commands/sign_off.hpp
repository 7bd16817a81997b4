// A sign-off is one receipt that stands in for a whole run: a clean one, of the same tree and
// matrix, by a listed signer.

#pragma once

#include "runner/commands/commands.hpp"
#include "runner/gate/gate.hpp"
#include "runner/report/acceptance.hpp"

namespace verigate::runner {

/// What `verigate auto` asks for, beyond the flags of a run.
struct SignOffTerms {
  std::vector<std::string>
      bases;  ///< Branches or commits of the remote. Each must list the signer.
  std::optional<std::string> max_age;
};

receipts::Expectation expectation_of_sign_off(const SelectedMatrix& chosen, const std::string& tree,
                                              const std::vector<matrix::Signer>& signers,
                                              const std::optional<std::string>& max_age);

struct WeighedSignOffs {
  std::optional<Acceptance> latest;
  std::vector<receipts::Rejection> rejections;  ///< Each names its receipt.
};
WeighedSignOffs weigh_sign_offs(const std::vector<receipts::Evidence>& all,
                                const receipts::Expectation& expected);

/// `verigate auto`: accepts a sign-off or else says why not, and runs. It gives the exit status.
int accept_or_run(const Selection& selection, const RunOptions& options, const SignOffTerms& terms,
                  const Environment& env);

}  // namespace verigate::runner
