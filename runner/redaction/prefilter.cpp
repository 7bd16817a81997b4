#include "runner/redaction/prefilter.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace verigate::runner {
namespace {

constexpr unsigned kHashBits = 15;
constexpr std::size_t kCompared = 8;
constexpr std::size_t kBlock = 8;

/// Of the first three of four bytes, on a little-endian machine: the factor shifts the fourth out.
std::uint32_t hash_at(const char* bytes) {
  std::uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word * 0x9E377900U >> (32 - kHashBits);
}

std::uint8_t bit_of(char byte) {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned char>(byte) % 8);
}

std::uint32_t hash_of(std::string_view text) {
  std::array<char, 4> padded{};
  text.copy(padded.data(), Prefilter::kShortest);
  return hash_at(padded.data());
}

}  // namespace

void Prefilter::add(std::string_view literal) {
  by_hash_.resize(std::size_t{1} << kHashBits);
  by_hash_[hash_of(literal)] |=
      literal.size() > kShortest ? bit_of(literal[kShortest]) : std::uint8_t{UINT8_MAX};
  if (!begins(literal)) beginnings_.emplace(hash_of(literal), literal.substr(0, kCompared));
}

bool Prefilter::begins(std::string_view text) const {
  const std::uint32_t hash = hash_of(text);
  if (by_hash_[hash] == 0) return false;
  const auto [first, last] = beginnings_.equal_range(hash);
  return std::any_of(first, last,
                     [&](const auto& beginning) { return text.starts_with(beginning.second); });
}

std::size_t Prefilter::find(std::string_view text, std::size_t from) const {
  if (by_hash_.empty()) return std::string_view::npos;
  const std::uint8_t* const by_hash = by_hash_.data();
  std::size_t at = from;
  for (; at + kBlock + kShortest <= text.size(); at += kBlock) {
    // A whole block is tried without a branch.
    const char* const block = text.data() + at;
    unsigned taken = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBlock; ++i) taken |= by_hash[hash_at(block + i)];
    for (std::size_t i = 0; taken != 0 && i < kBlock; ++i) {
      if ((by_hash[hash_at(block + i)] & bit_of(block[i + kShortest])) != 0 &&
          begins(text.substr(at + i)))
        return at + i;
    }
  }
  for (; at < text.size(); ++at) {
    if (begins(text.substr(at))) return at;
  }
  return std::string_view::npos;
}

}  // namespace verigate::runner
