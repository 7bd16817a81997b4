#include "matrix/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace verigate::matrix {
namespace {

int fold(char letter) { return std::tolower(static_cast<unsigned char>(letter)); }

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (fold(letter) == fold(to[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggest(std::string_view word, const std::vector<std::string_view>& choices) {
  constexpr std::size_t kCompared = 64;
  const auto distance = [&](std::string_view choice) {
    return edit_distance(word.substr(0, kCompared), choice);
  };
  const std::string_view nearest = *std::ranges::min_element(choices, {}, distance);
  std::string text = "Did you mean '" + std::string(nearest) + "'? Choose from: ";
  for (const std::string_view choice : choices) text += std::string(choice) + ", ";
  text.resize(text.size() - 2);
  return text + ".";
}

}  // namespace verigate::matrix
