// The form of the gate's own binary files. A field is its size in decimal, a colon and its bytes.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace verigate::runner {

void append_field(std::string& bytes, std::string_view field);

/// These take one off the front, or throw receipts::Malformed.
std::string_view take_field(std::string_view& bytes);
std::int64_t take_number(std::string_view& bytes);

}  // namespace verigate::runner
