#pragma once

#include "matrix/fields.hpp"
#include "matrix/matrix.hpp"

namespace verigate::matrix {

/// Adds to what the defaults gave.
void read_network(const Field& field, Network& network);

/// Throws MatrixError if the check asks for more than the profile permits.
void require_permitted_network(const Check& check, Profile profile);

}  // namespace verigate::matrix
