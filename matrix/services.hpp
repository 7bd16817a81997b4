#pragma once

#include <vector>

#include "matrix/fields.hpp"
#include "matrix/matrix.hpp"

namespace verigate::matrix {

/// Reads the top level's `services`. One with a fault is added too, so that no check misses it.
void read_services(const Field& field, std::vector<Service>& services);

/// Reads a check's `services`, which names some of those that are `defined`.
std::vector<Service> choose_services(const Field& field, const std::vector<Service>& defined);

}  // namespace verigate::matrix
