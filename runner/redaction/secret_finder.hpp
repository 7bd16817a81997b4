#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runner/redaction/prefilter.hpp"

namespace re2 {
class RE2;
}

namespace verigate::runner {

/// Finds secrets within lines of text, in time linear in the text. For one thread.
class SecretFinder {
 public:
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  /// Looks for the known token shapes, for `secrets` in all their spellings, and for `patterns`.
  SecretFinder(const std::vector<std::string>& secrets, const std::vector<std::string>& patterns);
  SecretFinder(SecretFinder&& other) noexcept;
  ~SecretFinder();

  /// In order, and apart from each other.
  [[nodiscard]] std::vector<Span> find(std::string_view text) const;

  /// The length of the beginning of an unfinished line in which no secret can start.
  [[nodiscard]] std::size_t harmless_prefix(std::string_view line) const;

 private:
  struct Pattern {
    std::string text;
    bool group_only = false;
    mutable std::unique_ptr<re2::RE2> compiled;

    /// Most runs never need theirs compiled.
    [[nodiscard]] const re2::RE2& regex() const;
  };
  /// Every match begins with text that sorts from `low` to `high`.
  struct Beginning {
    std::string low;
    std::string high;
  };

  void add_start(const std::string& literal);

  Prefilter starts_;
  std::vector<Pattern> with_known_starts_;
  std::vector<Pattern> custom_;
  std::vector<Beginning> beginnings_;
};

}  // namespace verigate::runner
