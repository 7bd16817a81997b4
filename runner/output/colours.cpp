#include "runner/output/colours.hpp"

#include <re2/re2.h>

#include "receipts/text.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kMostBytes = std::size_t{8} << 20U;
constexpr std::size_t kLongestLine = std::size_t{64} << 10U;
constexpr std::size_t kBytesPerEntry = 128;

/// The code that ends what this one begins. Zero for those that are dropped, such as concealed
/// text.
int end_of(int code) {
  if (code == 1 || code == 2 || code == 22) return 22;
  for (const int style : {3, 4, 7, 9}) {
    if (code == style || code == style + 20) return style + 20;
  }
  if ((code >= 30 && code <= 39) || (code >= 90 && code <= 97)) return 39;
  return (code >= 40 && code <= 49) || (code >= 100 && code <= 107) ? 49 : 0;
}

std::string sequence_of(const std::string& codes) {
  return receipts::join({"\033[", codes, "m"}, "");
}

}  // namespace

void Colours::learn(std::string_view bytes) {
  static const RE2 kColour(R"(\x1b\[([0-9;:]{0,64})m)", RE2::Latin1);
  static const RE2 kUnfinished(R"(\x1b(?:\[[0-9;:]{0,64})?)", RE2::Latin1);
  const std::string whole = std::exchange(held_, {}).append(bytes);
  std::string_view rest = whole;
  for (std::size_t at = 0; (at = rest.find('\033', at)) != std::string_view::npos;) {
    re2::StringPiece after(&rest[at], rest.size() - at);
    if (re2::StringPiece codes; RE2::Consume(&after, kColour, &codes)) {
      add_text(plain_.feed(rest.substr(0, at)));
      add_codes({codes.data(), codes.size()});
      rest = {after.data(), after.size()};
      at = 0;
    } else if (RE2::FullMatch(after, kUnfinished)) {
      held_ = rest.substr(at);
      rest = rest.substr(0, at);
    } else {
      ++at;
    }
  }
  add_text(plain_.feed(rest));
}

void Colours::add_text(std::string_view text) {
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find('\n');
    if (line_.size() < kLongestLine) {
      line_ += text.substr(0, end);
      painted_line_ += text.substr(0, end);
    }
    if (end == std::string_view::npos) return;
    // Lines beyond the output limit are never asked for.
    if (bytes_ > kMostBytes) {
      painted_.clear();
      bytes_ = 0;
    }
    const auto& [plain, painted] = *painted_.emplace(std::exchange(line_, {}), closed_line());
    bytes_ += plain.size() + painted.size() + kBytesPerEntry;
    painted_line_.clear();
    for (const auto& [ending, codes] : in_force_) painted_line_ += sequence_of(codes);
  }
}

void Colours::add_codes(std::string_view codes) {
  // 38, 48 and 58 take a palette's number, or red, green and blue.
  static const RE2 kCode(R"(((?:[345]8;5;\d*|[345]8;2;\d*;\d*;\d*|[\d:]*));)");
  static const RE2 kNumber(R"(^(\d{1,3})(?:[:;]|$))");
  const std::string list = std::string(codes) + ";";
  std::vector<std::string> kept;
  re2::StringPiece rest(list);
  for (std::string code; RE2::Consume(&rest, kCode, &code);) {
    int number = 0;
    if (!code.empty() && !RE2::PartialMatch(code, kNumber, &number)) continue;
    const int ending = end_of(number);
    if (number != 0 && ending == 0) continue;
    kept.push_back(code);
    if (number == 0) {
      in_force_.clear();
    } else if (number == ending) {
      in_force_.erase(ending);
    } else {
      in_force_[ending] = code;
    }
  }
  if (!kept.empty() && painted_line_.size() < 2 * kLongestLine)
    painted_line_ += sequence_of(receipts::join(kept, ";"));
}

std::string Colours::closed_line() const {
  const bool is_cut = painted_line_.size() >= 2 * kLongestLine;
  return in_force_.empty() && !is_cut ? painted_line_ : painted_line_ + sequence_of("0");
}

std::string Colours::paint(std::string_view lines) {
  std::string text;
  for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos;
       lines.remove_prefix(end + 1)) {
    const std::string_view line = lines.substr(0, end);
    const auto known = painted_.lower_bound(line);
    if (known != painted_.end() && known->first == line) {
      bytes_ -= line.size() + known->second.size() + kBytesPerEntry;
      text += painted_.extract(known).mapped();
    } else {
      // The check's last line may have no end of its own.
      text += line == line_ ? closed_line() : line;
    }
    text += '\n';
  }
  return text;
}

}  // namespace verigate::runner
