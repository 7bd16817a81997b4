#pragma once

#include <filesystem>
#include <functional>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::os {

/// A private folder on the host for as long as this lives. Making one also removes those that
/// killed processes left behind.
class TemporaryFolder {
 public:
  /// It is made in the first of `places` that allows it. Throws std::system_error.
  explicit TemporaryFolder(const std::vector<std::filesystem::path>& places);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  bool create_in(const std::filesystem::path& place);

  std::filesystem::path path_;
  Fd lock_;
};

/// Removes the temporary folders that killed processes left in `place`, each after `last_look`.
void remove_abandoned(const std::filesystem::path& place,
                      const std::function<void(const std::filesystem::path&)>& last_look);

}  // namespace verigate::sandbox::os
