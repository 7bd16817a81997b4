#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace verigate::receipts {

/// Bytes that are not what their format requires.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A JSON value that keeps its members in order. Asking for the wrong type throws Malformed.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  using Value = std::variant<std::nullptr_t, bool, std::int64_t, std::string, Array, Object>;

  Json() = default;
  template <typename From>
    requires(!std::is_same_v<From, Json> && std::is_convertible_v<From, Value>)
  Json(From value) : value_(std::move(value)) {}  // NOLINT(google-explicit-constructor)

  /// Refuses duplicate keys, more than 32 levels and more than a million values. A fraction, which
  /// no format of ours has, reads as null.
  static Json parse(std::string_view text);

  /// Indented, with a final newline. Bytes that are not UTF-8 are spelled out.
  [[nodiscard]] std::string dump() const;

  [[nodiscard]] const Value& value() const { return value_; }
  Value& value() { return value_; }

  template <typename Type>
  [[nodiscard]] const Type& as() const {
    if (const auto* held = std::get_if<Type>(&value_)) return *held;
    throw Malformed("a value has the wrong type");
  }

  /// Null if the object has no such member.
  [[nodiscard]] const Json* find(std::string_view key) const;
  [[nodiscard]] const Json& at(std::string_view key) const;
  [[nodiscard]] const std::string& text(std::string_view key) const {
    return at(key).as<std::string>();
  }

 private:
  Value value_;
};

}  // namespace verigate::receipts
