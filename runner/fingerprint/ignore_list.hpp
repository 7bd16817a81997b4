#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace verigate::runner {

/// The patterns of one ignore file. libgit2's matcher is slow, and wrong about some negations.
class IgnoreList {
 public:
  /// `folder` is where the patterns apply: empty, or ending in '/'.
  IgnoreList(std::string folder, const std::vector<std::string>& lines, bool ignore_case = false);

  /// True if the last pattern that matches ignores the path, false if it brings the path back.
  /// Safe to call from several threads.
  [[nodiscard]] std::optional<bool> verdict(std::string_view path, bool is_folder) const;

  [[nodiscard]] bool ignores_everything() const { return ignores_everything_; }

 private:
  struct Batch;

  std::string folder_;
  std::vector<std::shared_ptr<Batch>> batches_;
  bool ignores_everything_ = false;
};

std::vector<std::string> lines_of_ignore_file(std::string_view bytes);

}  // namespace verigate::runner
