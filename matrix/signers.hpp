#pragma once

#include <vector>

#include "matrix/document.hpp"
#include "matrix/matrix.hpp"

namespace verigate::matrix {

/// The top level's `signers`.
std::vector<Signer> read_signers(const Field& field);

}  // namespace verigate::matrix
