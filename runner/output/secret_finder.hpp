#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace verigate::runner {

/// Finds secrets within lines of text, in time linear in the text.
class SecretFinder {
 public:
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  /// Looks for the known token shapes, for `secrets` in all their spellings, and for `patterns`.
  SecretFinder(const std::vector<std::string>& secrets, const std::vector<std::string>& patterns);
  SecretFinder(const SecretFinder&) = delete;
  SecretFinder& operator=(const SecretFinder&) = delete;
  ~SecretFinder();

  /// In order, and apart from each other.
  [[nodiscard]] std::vector<Span> find(std::string_view text) const;

  /// The length of the beginning of an unfinished line in which no secret can start.
  [[nodiscard]] std::size_t harmless_prefix(std::string_view line) const;

 private:
  struct Pattern {
    std::unique_ptr<re2::RE2> regex;
    bool group_only = false;
  };
  /// Every match begins with text that sorts from `low` to `high`.
  struct Beginning {
    std::string low;
    std::string high;
  };

  void add(const std::string& pattern, bool group_only);

  std::vector<Pattern> patterns_;
  std::vector<Beginning> beginnings_;
};

}  // namespace verigate::runner
