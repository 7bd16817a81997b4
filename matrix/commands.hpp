// Reads what checks and services have in common.

#pragma once

#include <map>
#include <string>

#include "matrix/fields.hpp"
#include "matrix/values.hpp"

namespace verigate::matrix {

Command read_command(const Field& field);
/// Adds to `env`.
void read_env(const Field& field, std::map<std::string, std::string>& env);

/// The key `cwd`, for a Check or a Service.
template <typename Owner>
Key cwd_key(Owner& owner) {
  return {"cwd", [&](const Field& field) {
            owner.cwd = value_of(field, parse_argument);
            owner.cwd_location = field.value->where;
          }};
}

}  // namespace verigate::matrix
