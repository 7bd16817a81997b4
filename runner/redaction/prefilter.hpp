#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace verigate::runner {

/// Finds where one of many literals may begin, several times faster than RE2 could. It only spares
/// RE2 the lines in which it would find nothing.
class Prefilter {
 public:
  static constexpr std::size_t kShortest = 3;

  /// `literal` has at least kShortest bytes.
  void add(std::string_view literal);

  /// The first such place at or after `from`, or npos.
  [[nodiscard]] std::size_t find(std::string_view text, std::size_t from) const;

 private:
  [[nodiscard]] bool begins(std::string_view text) const;

  /// By a hash of the first three bytes, a bit for each kind of fourth.
  std::vector<std::uint8_t> by_hash_;
  std::unordered_multimap<std::uint32_t, std::string> beginnings_;
};

}  // namespace verigate::runner
