#include "matrix/encoding.hpp"

#include <algorithm>

#include <Poco/String.h>
#include <Poco/TextConverter.h>
#include <Poco/UTF16Encoding.h>
#include <Poco/UTF8Encoding.h>

#include "matrix/error.hpp"

namespace verigate::matrix {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr const char* kSaveAsUtf8 = "Save the file as UTF-8 text.";

void require_text(const std::string& text, const std::string& source) {
  const Poco::UTF8Encoding utf8;
  Location where{.source = source, .line = 1, .column = 1};
  for (std::size_t at = 0; at < text.size();) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(&text[at]);
    const int left = static_cast<int>(std::min<std::size_t>(text.size() - at, 4));
    const int code = utf8.queryConvert(bytes, left);
    if (code < 0) throw MatrixError(where, "this is not valid UTF-8", kSaveAsUtf8);
    if (code < ' ' && code != '\n' && code != '\t') {
      throw MatrixError(where, "control character " + std::to_string(code) + " is not allowed",
                        "Remove it, or write it as an escape inside double quotes.");
    }
    at += static_cast<std::size_t>(utf8.sequenceLength(bytes, left));
    where.line += code == '\n' ? 1 : 0;
    where.column = code == '\n' ? 1 : where.column + 1;
  }
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& source) {
  // Poco cannot detect UTF-16. It shows in a byte order mark, or in the NUL of an ASCII character.
  const std::string_view start = bytes.substr(0, 2);
  const bool big_endian = start == "\xFE\xFF" || start.starts_with('\0');
  const bool is_utf16 =
      start.size() == 2 && (big_endian || start == "\xFF\xFE" || start[1] == '\0');
  const Poco::UTF16Encoding utf16(big_endian ? Poco::UTF16Encoding::BIG_ENDIAN_BYTE_ORDER
                                             : Poco::UTF16Encoding::LITTLE_ENDIAN_BYTE_ORDER);
  std::string text(is_utf16 ? "" : bytes);
  if (is_utf16 &&
      Poco::TextConverter(utf16, Poco::UTF8Encoding()).convert(std::string(bytes), text) != 0)
    throw MatrixError({.source = source}, "the file is damaged UTF-16", kSaveAsUtf8);
  text = Poco::translate(Poco::replace(text, "\r\n", "\n"), "\r", "\n");
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  require_text(text, source);
  return text;
}

}  // namespace verigate::matrix
