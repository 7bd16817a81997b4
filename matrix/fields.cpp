#include "matrix/fields.hpp"

#include <algorithm>

#include "matrix/suggest.hpp"

namespace verigate::matrix {
namespace {

void read_field(const Field& field, const std::vector<Key>& keys) {
  const auto key = std::ranges::find(keys, field.key, &Key::name);
  if (key != keys.end()) return key->read(field);
  std::vector<std::string_view> names(keys.size());
  std::ranges::transform(keys, names.begin(), &Key::name);
  throw MatrixError(field.where, "unknown key " + in_quotes(field.key), suggest(field.key, names));
}

}  // namespace

void read_fields(const Node& mapping, const std::vector<Key>& keys) {
  Faults faults;
  for (const Field& field : mapping.fields) faults.attempt([&] { read_field(field, keys); });
  faults.throw_if_any();
}

const Field* find_field(const Node& mapping, std::string_view key) {
  const auto field = std::ranges::find(mapping.fields, key, &Field::key);
  return field == mapping.fields.end() ? nullptr : &*field;
}

const Node& scalar_of(const Field& field) {
  if (field.value->kind == Node::Kind::kScalar) return *field.value;
  if (field.value->kind == Node::Kind::kNull) {
    throw MatrixError(field.where, in_quotes(field.key) + " has no value",
                      "Give it one ('' for empty text), or remove the key.");
  }
  throw MatrixError(field.where, in_quotes(field.key) + " takes a single value",
                    "Write one value; quote it if it holds ': ' or starts with '[' or '{'.");
}

const Node& mapping_of(const Field& field) {
  const Node::Kind kind = field.value->kind;
  if (kind == Node::Kind::kMapping || kind == Node::Kind::kNull) return *field.value;
  throw MatrixError(field.where, in_quotes(field.key) + " takes a mapping",
                    "Write indented 'name: value' lines below it.");
}

std::vector<NodeRef> scalars_of(const Field& field, std::size_t most) {
  const Node& value = *field.value;
  if (value.kind == Node::Kind::kScalar) return {field.value};
  if (value.kind == Node::Kind::kMapping) {
    throw MatrixError(field.where, in_quotes(field.key) + " takes a list",
                      "Write it like [first, second].");
  }
  if (value.items.size() > most) {
    throw MatrixError(field.where,
                      in_quotes(field.key) + " has more than " + std::to_string(most) + " items",
                      "Shorten the list.");
  }
  for (const NodeRef& item : value.items) {
    if (item->kind != Node::Kind::kScalar) {
      throw MatrixError(item->where, "each item of " + in_quotes(field.key) + " must be text",
                        "Put the item in quotes.");
    }
  }
  return value.items;
}

}  // namespace verigate::matrix
