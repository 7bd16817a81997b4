#pragma once

#include <string>
#include <string_view>

namespace verigate::matrix {

/// A matrix file as editors save it (UTF-8 or UTF-16, with or without a byte order mark, any line
/// ending) as UTF-8 with LF endings. Throws MatrixError for anything else.
std::string decode_text(std::string_view bytes, const std::string& source);

}  // namespace verigate::matrix
