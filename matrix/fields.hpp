#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "matrix/document.hpp"

// Takes typed values out of a document, naming the key when one has the wrong shape.
namespace verigate::matrix {

struct Key {
  std::string_view name;
  std::function<void(const Field&)> read;
};

/// Hands each field of `mapping` to its key's reader. Reports all faults, unknown keys included.
void read_fields(const Node& mapping, const std::vector<Key>& keys);

/// Null if the mapping has no such key.
const Field* find_field(const Node& mapping, std::string_view key);

const Node& scalar_of(const Field& field);
const Node& mapping_of(const Field& field);

/// The scalars of a list. A lone scalar counts as a list of one, and nothing as an empty list.
std::vector<NodeRef> scalars_of(const Field& field, std::size_t most);

template <typename Parse>
auto value_of(const Field& field, const Parse& parse) {
  const Node& node = scalar_of(field);
  return parse(node.text, node.where);
}

template <typename Parse>
std::vector<std::string> values_of(const Field& field, std::size_t most, const Parse& parse) {
  std::vector<std::string> values;
  for (const NodeRef& item : scalars_of(field, most)) {
    values.push_back(parse(item->text, item->where));
  }
  return values;
}

}  // namespace verigate::matrix
