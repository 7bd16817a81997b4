#pragma once

#include <optional>
#include <string>
#include <vector>

#include "matrix/matrix.hpp"

namespace verigate::matrix {

struct Shard {
  std::size_t index = 1;  ///< From 1.
  std::size_t count = 1;
};

/// "2/3". Throws MatrixError.
Shard parse_shard(const std::string& text);

/// The checks named in `only` (all, if it is empty) with those that they need, as far as they fall
/// to the shard; in the matrix's order. Checks tied by `needs` share a shard. Throws MatrixError.
std::vector<std::string> select(const Matrix& matrix, const std::vector<std::string>& only,
                                Shard shard = {});

}  // namespace verigate::matrix
