#pragma once

#include <memory>
#include <string>

#include "runner/base/names.hpp"
#include "runner/commands/detect/proposal.hpp"

namespace verigate::runner::detect {

/// Folders of other people's code.
inline constexpr const char* kVendored =
    R"((?i:_?vendor(?:ed)?|(?:third|3rd)[-_]?party|extern(?:als?)?|ext|_?deps|subprojects|contrib))";
/// Folders of files that tests read, which may be wrong on purpose.
inline constexpr const char* kTestData = R"([^/]*fixtures?[^/]*|test[-_]?data)";

// Patterns are RE2's.
bool matches(const std::string& text, const std::string& pattern);
bool contains(const std::string& text, const std::string& pattern);
/// What the pattern's one group holds at each match.
Words captures(const std::string& text, const std::string& pattern);

/// A folder that `init` looks into. What cannot be read counts as absent. Folders' paths are empty
/// or end in '/'.
class ProjectFolder {
 public:
  /// Lists the sources below it, once: all but what is hidden, ignored by git, installed, in
  /// another repository, or named with characters that patterns or YAML give a meaning.
  explicit ProjectFolder(const fs::path& top);

  [[nodiscard]] ProjectFolder inner(const std::string& folder) const;
  [[nodiscard]] ProjectFolder top() const;
  /// Its path from the top.
  [[nodiscard]] const std::string& below() const { return below_; }
  [[nodiscard]] fs::path path() const;

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] bool says(const std::string& name, const std::string& pattern) const;
  [[nodiscard]] bool any_says(const Words& files, const std::string& pattern) const;
  [[nodiscard]] Words those_present(Words names) const;
  /// The paths of the entries of `folder` whose names match, be they sources or not.
  [[nodiscard]] Words names(const std::string& folder, const std::string& pattern) const;

  /// The sources whose whole paths match, in order. Folders are among them.
  [[nodiscard]] Words sources(const std::string& pattern) const;
  /// Likewise, without what is vendored or is test data.
  [[nodiscard]] Words own(const std::string& pattern) const;
  /// The folders that have an own source whose name matches.
  [[nodiscard]] Words folders_with(const std::string& pattern) const;
  /// Submodules and other repositories below it.
  [[nodiscard]] Words repositories() const;
  /// A path that ends in '/' is a folder's.
  [[nodiscard]] bool git_ignores(const std::string& path) const;

 private:
  struct Listing;

  std::shared_ptr<const Listing> listing_;
  std::string below_;
};

/// A folder's path as people write it: "." or "a/b".
std::string plain_path(const std::string& folder);

}  // namespace verigate::runner::detect
