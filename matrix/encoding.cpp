#include "matrix/encoding.hpp"

#include <algorithm>

#include <Poco/TextConverter.h>
#include <Poco/UTF16Encoding.h>
#include <Poco/UTF8Encoding.h>

#include "matrix/error.hpp"

namespace verigate::matrix {
namespace {

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr const char* kSaveAsUtf8 = "Save the file as UTF-8 text.";

std::string from_utf16(std::string_view bytes, bool big_endian, const std::string& source) {
  const Poco::UTF16Encoding utf16(big_endian ? Poco::UTF16Encoding::BIG_ENDIAN_BYTE_ORDER
                                             : Poco::UTF16Encoding::LITTLE_ENDIAN_BYTE_ORDER);
  const Poco::UTF8Encoding utf8;
  std::string text;
  if (Poco::TextConverter(utf16, utf8).convert(std::string(bytes), text) != 0) {
    throw MatrixError({.source = source}, "the file is damaged UTF-16", kSaveAsUtf8);
  }
  return text;
}

std::string to_utf8(std::string_view bytes, const std::string& source) {
  if (bytes.size() < 2) return std::string(bytes);
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return from_utf16(bytes, true, source);
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return from_utf16(bytes, false, source);
  return std::string(bytes);
}

std::string with_lf_endings(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\r') {
      result += text[i];
    } else if (!text.substr(i + 1).starts_with('\n')) {
      result += '\n';
    }
  }
  return result;
}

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
  std::string text = with_lf_endings(to_utf8(bytes, source));
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  require_text(text, source);
  return text;
}

}  // namespace verigate::matrix
