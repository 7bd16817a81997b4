#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "matrix/error.hpp"

namespace verigate::matrix {

struct Node;
using NodeRef = std::shared_ptr<const Node>;

struct Field {
  std::string key;
  Location where;
  NodeRef value;
};

/// A YAML value with aliases and merge keys resolved. Scalars stay text, so `1.10` and `no` keep
/// their spelling.
struct Node {
  enum class Kind : std::uint8_t { kNull, kScalar, kList, kMapping };

  Kind kind = Kind::kNull;
  Location where;
  std::string text;
  std::vector<NodeRef> items;
  std::vector<Field> fields;  ///< In the order written; keys are unique.
};

/// Reads one YAML document within fixed bounds on size, depth and alias expansion.
NodeRef read_document(std::string_view bytes, const std::string& source);

}  // namespace verigate::matrix
