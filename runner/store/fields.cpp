#include "runner/store/fields.hpp"

#include <charconv>

#include "receipts/json.hpp"

namespace verigate::runner {
namespace {

std::int64_t number_in(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault != std::errc() || std::to_string(number) != text)
    throw receipts::Malformed("no number");
  return number;
}

}  // namespace

void append_field(std::string& bytes, std::string_view field) {
  bytes.append(std::to_string(field.size())).append(":").append(field);
}

std::string_view take_field(std::string_view& bytes) {
  const std::size_t colon = bytes.find(':');
  const auto size = static_cast<std::size_t>(number_in(bytes.substr(0, colon)));
  if (colon == std::string_view::npos || size >= bytes.size() - colon)
    throw receipts::Malformed("cut short");
  const std::string_view field = bytes.substr(colon + 1, size);
  bytes.remove_prefix(colon + 1 + size);
  return field;
}

std::int64_t take_number(std::string_view& bytes) { return number_in(take_field(bytes)); }

}  // namespace verigate::runner
