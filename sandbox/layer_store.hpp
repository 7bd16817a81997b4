#pragma once

#include <filesystem>
#include <memory>

#include "sandbox/os/temporary_folder.hpp"
#include "sandbox/policy.hpp"

// An overlay marks a removed or renamed folder with an extended attribute in its upper layer. On a
// filesystem that takes none, it mounts all the same, and then fails those calls.
namespace verigate::sandbox {

/// Whether a tmpfs can hold upper layers, as it can from Linux 6.6.
bool memory_holds_layers();

/// Whether this folder's filesystem can. The folder is empty and ours, and stays so.
bool holds_layers(const std::filesystem::path& folder);

/// Room on a disk for one sandbox's throwaway changes, for as long as this lives.
class LayerStore {
 public:
  /// In the first place that can hold layers and that `policy` gives no command to write to.
  /// Null if there is none.
  static std::unique_ptr<LayerStore> open(const Policy& policy);

  explicit LayerStore(const std::filesystem::path& place);

  /// Closed to all but a sandbox that is being built, which has capabilities.
  [[nodiscard]] std::filesystem::path path() const { return folder_.path() / "layers"; }

 private:
  os::TemporaryFolder folder_;
};

}  // namespace verigate::sandbox
