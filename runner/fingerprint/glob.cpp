#include "runner/fingerprint/glob.hpp"

#include <bitset>
#include <cctype>
#include <map>

#include <Poco/NumberFormatter.h>

namespace verigate::runner {
namespace {

using ByteSet = std::bitset<256>;

std::string regex_byte(std::size_t byte) {
  return "\\x" + Poco::NumberFormatter::formatHex(byte, 2);
}

std::optional<std::string> regex_of(const ByteSet& set) {
  if (set.none()) return std::nullopt;
  std::string regex = "[";
  for (std::size_t byte = 0; byte < set.size(); ++byte) {
    if (!set[byte]) continue;
    regex += regex_byte(byte) + "-";
    while (byte + 1 < set.size() && set[byte + 1]) ++byte;
    regex += regex_byte(byte);
  }
  return regex + "]";
}

void add_other_case(ByteSet& set) {
  for (std::size_t lower = 'a', upper = 'A'; lower <= 'z'; ++lower, ++upper) {
    if (set[lower] || set[upper]) set.set(lower).set(upper);
  }
}

/// Takes one byte, or a backslash and the byte that it escapes.
std::optional<std::size_t> take_byte(std::string_view& rest) {
  if (rest.starts_with('\\')) rest.remove_prefix(1);
  if (rest.empty()) return std::nullopt;
  const auto byte = static_cast<unsigned char>(rest.front());
  rest.remove_prefix(1);
  return byte;
}

bool add_named_class(std::string_view name, ByteSet& set) {
  static const std::map<std::string_view, int (*)(int)> kClasses = {
      {"alnum", isalnum}, {"alpha", isalpha}, {"blank", isblank}, {"cntrl", iscntrl},
      {"digit", isdigit}, {"graph", isgraph}, {"lower", islower}, {"print", isprint},
      {"punct", ispunct}, {"space", isspace}, {"upper", isupper}, {"xdigit", isxdigit}};
  if (!kClasses.contains(name)) return false;
  for (int byte = 0; byte < 128; ++byte) {
    if (kClasses.at(name)(byte) != 0) set.set(static_cast<std::size_t>(byte));
  }
  return true;
}

/// Takes one member of a bracket expression: a class, a range or a byte.
bool take_member(std::string_view& rest, ByteSet& set) {
  const std::string_view to_bracket = rest.substr(0, rest.find(']'));
  if (to_bracket.size() > 2 && to_bracket.starts_with("[:") && to_bracket.ends_with(':') &&
      to_bracket != rest) {
    rest.remove_prefix(to_bracket.size() + 1);
    return add_named_class(to_bracket.substr(2, to_bracket.size() - 3), set);
  }
  const auto first = take_byte(rest);
  if (!first) return false;
  set.set(*first);
  if (!rest.starts_with('-') || rest.starts_with("-]")) return true;
  rest.remove_prefix(1);
  const auto last = take_byte(rest);
  for (std::size_t byte = *first; last && byte <= *last; ++byte) set.set(byte);
  return last.has_value();
}

std::optional<std::string> take_brackets(std::string_view& rest, bool ignore_case) {
  const bool negated = rest.starts_with("[!") || rest.starts_with("[^");
  rest.remove_prefix(negated ? 2 : 1);
  ByteSet set;
  // The first member may be a ']'.
  for (bool first = true; first || !rest.starts_with(']'); first = false) {
    if (!take_member(rest, set)) return std::nullopt;
  }
  rest.remove_prefix(1);
  if (ignore_case) add_other_case(set);
  return regex_of((negated ? ~set : set).reset('/'));
}

std::optional<std::string> take_literal(std::string_view& rest, bool ignore_case) {
  const auto byte = take_byte(rest);
  if (!byte) return std::nullopt;
  if (!ignore_case) return regex_byte(*byte);
  ByteSet set;
  add_other_case(set.set(*byte));
  return regex_of(set);
}

/// Two stars cross folders only when they are a whole component.
std::string take_stars(std::string_view& rest, bool starts_component) {
  const std::size_t count = std::min(rest.find_first_not_of('*'), rest.size());
  rest.remove_prefix(count);
  if (count < 2 || !starts_component) return "[^/]*";
  if (!rest.starts_with('/')) return rest.empty() || rest.starts_with("\\/") ? ".*" : "[^/]*";
  rest.remove_prefix(1);
  return "(?:.*/)?";
}

}  // namespace

std::optional<std::string> glob_to_regex(std::string_view glob, bool ignore_case) {
  std::string regex;
  for (std::string_view rest = glob; !rest.empty();) {
    std::optional<std::string> part = "[^/]";
    switch (rest.front()) {
      case '?': rest.remove_prefix(1); break;
      case '[': part = take_brackets(rest, ignore_case); break;
      case '*':
        part = take_stars(rest,
                          rest.size() == glob.size() || glob[glob.size() - rest.size() - 1] == '/');
        break;
      default: part = take_literal(rest, ignore_case);
    }
    if (!part) return std::nullopt;
    regex += *part;
  }
  return regex;
}

std::string literal_pattern(std::string_view path) {
  std::string pattern = "/";
  for (const char letter : path) {
    if (std::string_view("\\*?[ ").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

}  // namespace verigate::runner
