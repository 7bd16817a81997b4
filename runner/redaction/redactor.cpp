#include "runner/redaction/redactor.hpp"

#include <algorithm>
#include <cstring>

#include <re2/re2.h>

#include "receipts/text.hpp"

namespace verigate::runner {
namespace {

constexpr std::string_view kMask = "[REDACTED]";
constexpr std::string_view kKeyOpening = "-----BEGIN";

// A line longer than the window is passed on in parts, less an overlap that any secret fits in.
constexpr std::size_t kWindow = std::size_t{128} << 10U;
constexpr std::size_t kOverlap = std::size_t{16} << 10U;

// A header can stand alone, as in an error message. This many ordinary lines end its block.
constexpr int kKeyPatience = 6;

re2::StringPiece piece(std::string_view text) { return {text.data(), text.size()}; }

/// Where a private key's first or last marker stands; empty at the text's end if there is none.
SecretFinder::Span find_marker(const re2::LazyRE2& marker, std::string_view text) {
  constexpr std::string_view kCommon = "PRIVATE KEY";
  re2::StringPiece found;
  if (memmem(text.data(), text.size(), kCommon.data(), kCommon.size()) == nullptr ||
      !marker->Match(piece(text), 0, text.size(), RE2::UNANCHORED, &found, 1)) {
    return {text.size(), text.size()};
  }
  const auto begin = static_cast<std::size_t>(found.data() - text.data());
  return {begin, begin + found.size()};
}

SecretFinder::Span find_key_begin(std::string_view text) {
  static const re2::LazyRE2 kBegin = {"-----BEGIN[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"};
  return find_marker(kBegin, text);
}

SecretFinder::Span find_key_end(std::string_view text) {
  static const re2::LazyRE2 kEnd = {"-----END[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"};
  return find_marker(kEnd, text);
}

void mask_secrets(const SecretFinder& finder, std::string_view text, std::string& out) {
  std::size_t at = 0;
  for (const auto& [begin, end] : finder.find(text)) {
    out.append(text.substr(at, begin - at)).append(kMask);
    at = end;
  }
  out += text.substr(at);
}

std::string_view first_line(std::string_view text) {
  return text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
}

}  // namespace

std::string Redactor::feed(std::string_view text) {
  if (skipping_line_) {
    text.remove_prefix(std::min(text.find('\n'), text.size()));
    skipping_line_ = text.empty();
  }
  const std::size_t newline = text.rfind('\n');
  const std::size_t complete =
      newline == std::string_view::npos ? 0 : pending_.size() + newline + 1;
  pending_ += text;
  std::string out = take(complete);
  if (pending_.size() > kWindow) out += cut_long_line();
  return out;
}

std::string Redactor::release() {
  if (key_patience_ > 0) return "";
  std::size_t size = std::min(finder_.harmless_prefix(pending_), pending_.find(kKeyOpening));
  for (std::size_t length = 1; length < std::min(kKeyOpening.size(), pending_.size() + 1);
       ++length) {
    if (pending_.ends_with(kKeyOpening.substr(0, length)))
      size = std::min(size, pending_.size() - length);
  }
  std::string out = pending_.substr(0, size);
  pending_.erase(0, size);
  return out;
}

std::string Redactor::finish() { return take(pending_.size()); }

std::string Redactor::take(std::size_t size) {
  std::string out;
  out.reserve(size);
  redact_lines(std::string_view(pending_).substr(0, size), out);
  pending_.erase(0, size);
  return out;
}

std::string Redactor::cut_long_line() {
  std::size_t cut = receipts::character_start(pending_, pending_.size() - kOverlap);
  // Never cut through a secret, or through the lead-in that marks it as one, such as "Bearer ".
  constexpr std::size_t kLeadIn = 256;
  auto spans = finder_.find(pending_);
  if (const auto key = find_key_begin(pending_); key.begin < key.end) {
    spans.push_back({key.begin, pending_.size()});
    std::ranges::sort(spans, {}, &SecretFinder::Span::begin);
  }
  for (const auto& [begin, end] : spans) {
    if (begin < cut + kLeadIn) cut = std::max(cut, std::min(end + 1, pending_.size()));
  }
  skipping_line_ = cut == pending_.size();
  return take(cut);
}

void Redactor::redact_lines(std::string_view text, std::string& out) {
  while (!text.empty()) {
    if (key_patience_ > 0) {
      text = step_through_key(text, out);
      continue;
    }
    const auto [begin, end] = find_key_begin(text);
    mask_secrets(finder_, text.substr(0, begin), out);
    if (begin == end) return;
    out += kMask;
    text.remove_prefix(end);
    const std::string_view line = first_line(text);
    const auto closing = find_key_end(line);
    text.remove_prefix(closing.end);
    if (closing.begin < closing.end) continue;
    if (line.ends_with('\n')) out += '\n';
    key_patience_ = kKeyPatience;
    after_key_line_ = false;
  }
}

std::string_view Redactor::step_through_key(std::string_view text, std::string& out) {
  static const RE2 kKeyLine("[A-Za-z0-9+/]{20}|DEK-Info:|Proc-Type:");
  const std::string_view line = first_line(text);
  if (const auto closing = find_key_end(line); closing.begin < closing.end) {
    key_patience_ = 0;
    return text.substr(line.substr(closing.end) == "\n" ? line.size() : closing.end);
  }
  if (find_key_begin(line).begin < line.size()) {
    key_patience_ = 0;
    return text;
  }
  const bool is_key_line = RE2::PartialMatch(piece(line), kKeyLine);
  // The last line of a key can be too short to recognise.
  if (!is_key_line && !after_key_line_) mask_secrets(finder_, line, out);
  key_patience_ = is_key_line ? kKeyPatience : key_patience_ - 1;
  after_key_line_ = is_key_line;
  return text.substr(line.size());
}

std::string redacted(const SecretFinder& finder, std::string_view text) {
  Redactor redactor(finder);
  const std::string most = redactor.feed(text);
  return most + redactor.finish();
}

}  // namespace verigate::runner
