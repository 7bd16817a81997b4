// Whose word `verigate auto` takes.

#pragma once

#include "runner/project/project.hpp"

namespace verigate::runner {

/// A commit whose matrix has a say.
struct Base {
  std::string title;
  std::vector<matrix::Signer> signers;
};

/// That of --matrix-from, and those with these names, as the remote has them now. `chosen` is the
/// matrix that the commit `head` would be run with. Throws Failure or matrix::MatrixError if there
/// can be no sign-off.
std::vector<Base> find_bases(const std::vector<std::string>& names, const git::Revision& head,
                             const SelectedMatrix& chosen, const Selection& selection,
                             const Environment& env);

/// Those that every base lists.
std::vector<matrix::Signer> common_signers(const std::vector<Base>& bases);

}  // namespace verigate::runner
