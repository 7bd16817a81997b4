#include "runner/redaction/secret_finder.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/redaction/secrets.hpp"

namespace verigate::runner {
namespace {

using Span = SecretFinder::Span;

// Each search may scan to the end of its line, so unbounded matches on one line are quadratic.
constexpr int kMatchesPerLine = 32;

std::string any_of(const std::vector<std::string>& literals) {
  std::vector<std::string> quoted(literals.size());
  std::ranges::transform(literals, quoted.begin(),
                         [](const std::string& text) { return RE2::QuoteMeta(text); });
  return "(?:" + receipts::join(quoted, "|") + ")";
}

re2::StringPiece group_within(const RE2& regex, re2::StringPiece match) {
  std::vector<re2::StringPiece> groups(static_cast<std::size_t>(regex.NumberOfCapturingGroups()) +
                                       1);
  regex.Match(match, 0, match.size(), RE2::ANCHOR_BOTH, groups.data(),
              static_cast<int>(groups.size()));
  const auto group =
      std::find_if(groups.begin() + 1, groups.end(), [](auto piece) { return !piece.empty(); });
  return group == groups.end() ? match : *group;
}

void collect(const RE2& regex, bool group_only, std::string_view text, std::size_t from,
             std::vector<Span>& spans) {
  std::size_t line_end = 0;
  int on_line = 0;
  re2::StringPiece match;
  for (std::size_t at = from; at < text.size();) {
    if (!regex.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, &match, 1))
      return;
    if (group_only) match = group_within(regex, match);
    const auto begin = static_cast<std::size_t>(match.data() - text.data());
    if (begin >= line_end) {
      line_end = std::min(text.find('\n', begin), text.size());
      on_line = 0;
    }
    const std::size_t end = ++on_line < kMatchesPerLine ? begin + match.size() : line_end;
    if (end > begin) spans.push_back({begin, end});
    at = std::max(end, begin + 1);
  }
}

}  // namespace

SecretFinder::SecretFinder(const std::vector<std::string>& secrets,
                           const std::vector<std::string>& patterns) {
  std::vector<std::string> shapes;
  std::vector<std::string> literals;
  for (const TokenShape& shape : token_shapes()) {
    shapes.push_back(any_of(shape.starts) + shape.rest);
    for (const std::string& start : shape.starts) add_start(start);
  }
  with_known_starts_.push_back({receipts::join(shapes, "|"), true});

  for (const std::string& secret : secrets)
    std::ranges::copy(spellings_of(secret), std::back_inserter(literals));
  for (const std::string& literal : literals) add_start(literal);
  if (!literals.empty()) with_known_starts_.push_back({any_of(literals)});
  // A pattern that may be too large is compiled now, so that it is refused before any check runs.
  constexpr std::size_t kSurelyFits = 65536;
  if (with_known_starts_.back().text.size() > kSurelyFits)
    std::ignore = with_known_starts_.back().regex();

  for (const std::string& pattern : patterns) {
    custom_.push_back({"(?m)" + pattern});
    constexpr int kCompared = 16;
    Beginning range;
    const bool known =
        custom_.back().regex().PossibleMatchRange(&range.low, &range.high, kCompared);
    beginnings_.push_back(known ? range : Beginning{});
  }
}

SecretFinder::SecretFinder(SecretFinder&& other) noexcept = default;
SecretFinder::~SecretFinder() = default;

void SecretFinder::add_start(const std::string& literal) {
  starts_.add(literal);
  beginnings_.push_back({literal, literal});
}

const RE2& SecretFinder::Pattern::regex() const {
  if (compiled && compiled->ok()) return *compiled;
  constexpr std::int64_t kMemory = std::int64_t{128} << 20U;
  RE2::Options options(RE2::Quiet);
  options.set_never_nl(true);
  options.set_longest_match(true);
  options.set_max_mem(kMemory);
  compiled = std::make_unique<RE2>(text, options);
  if (compiled->ok()) return *compiled;
  throw Failure(ExitCode::kRefused, "there is too much secret text to redact",
                "Unset the largest secret variables, or simplify the 'redact' patterns.");
}

std::vector<Span> SecretFinder::find(std::string_view text) const {
  std::vector<Span> spans;
  for (const Pattern& pattern : custom_) collect(pattern.regex(), false, text, 0, spans);
  for (std::size_t at = 0; (at = starts_.find(text, at)) != std::string_view::npos;) {
    const std::size_t line_end = std::min(text.find('\n', at), text.size());
    for (const Pattern& pattern : with_known_starts_)
      collect(pattern.regex(), pattern.group_only, text.substr(0, line_end), at, spans);
    at = line_end;
  }
  std::ranges::sort(spans, {}, &Span::begin);
  std::vector<Span> merged;
  for (const Span& span : spans) {
    if (merged.empty() || span.begin > merged.back().end) merged.push_back(span);
    merged.back().end = std::max(merged.back().end, span.end);
  }
  return merged;
}

std::size_t SecretFinder::harmless_prefix(std::string_view line) const {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const std::string_view rest = line.substr(at);
    const auto could_start = [&](const Beginning& range) {
      return rest >= std::string_view(range.low).substr(0, rest.size()) &&
             rest.substr(0, range.high.size()) <= range.high;
    };
    if (std::ranges::any_of(beginnings_, could_start)) return receipts::character_start(line, at);
  }
  return line.size();
}

}  // namespace verigate::runner
