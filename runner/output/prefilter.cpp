#include "runner/output/prefilter.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace verigate::runner {
namespace {

constexpr unsigned kHashBits = 15;
constexpr std::size_t kCompared = 8;
constexpr std::size_t kBlock = 16;

/// Of the first three of four bytes, on a little-endian machine: the factor shifts the fourth out.
std::uint32_t hash_at(const char* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word * 0x9E377900U >> (32 - kHashBits);
}

std::uint32_t hash_of(std::string_view text) {
  std::array<char, 4> padded{};
  text.copy(padded.data(), Prefilter::kShortest);
  return hash_at(padded.data());
}

}  // namespace

void Prefilter::add(std::string_view literal) {
  is_taken_.resize(std::size_t{1} << kHashBits);
  is_taken_[hash_of(literal)] = 1;
  if (!begins(literal)) beginnings_.emplace(hash_of(literal), literal.substr(0, kCompared));
}

bool Prefilter::begins(std::string_view text) const {
  const std::uint32_t hash = hash_of(text);
  if (is_taken_[hash] == 0) return false;
  const auto [first, last] = beginnings_.equal_range(hash);
  return std::any_of(first, last,
                     [&](const auto& beginning) { return text.starts_with(beginning.second); });
}

std::size_t Prefilter::find(std::string_view text, std::size_t from) const {
  const std::uint8_t* const is_taken = is_taken_.data();
  for (std::size_t at = from; is_taken != nullptr && at < text.size(); at += kBlock) {
    // A whole block is tried without a branch. The last one is tried byte by byte.
    if (at + kBlock + kShortest <= text.size()) {
      unsigned taken = 0;
#pragma GCC unroll 16
      for (std::size_t i = 0; i < kBlock; ++i) taken |= is_taken[hash_at(text.data() + at + i)];
      if (taken == 0) continue;
    }
    for (std::size_t i = at; i < std::min(at + kBlock, text.size()); ++i) {
      if ((i + 4 > text.size() || is_taken[hash_at(text.data() + i)] != 0) &&
          begins(text.substr(i)))
        return i;
    }
  }
  return std::string_view::npos;
}

}  // namespace verigate::runner
