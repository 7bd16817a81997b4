#include "matrix/commands.hpp"

#include "matrix/settings.hpp"

namespace verigate::matrix {

Command read_command(const Field& field) {
  if (field.value->kind == Node::Kind::kScalar) return value_of(field, parse_shell_line);
  if (field.value->kind == Node::Kind::kMapping) scalar_of(field);
  Argv argv = values_of(field, kMaxListItems, parse_argument);
  parse_shell_line(argv.empty() ? "" : argv.front(), field.where);
  return argv;
}

void read_env(const Field& field, std::map<std::string, std::string>& env) {
  for (const Field& variable : mapping_of(field).fields)
    env[parse_variable_name(variable.key, variable.where)] = value_of(variable, parse_argument);
}

}  // namespace verigate::matrix
