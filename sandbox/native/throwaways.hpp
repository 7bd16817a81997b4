#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "sandbox/init/protocol.hpp"
#include "sandbox/layer_store.hpp"

namespace verigate::sandbox {

/// Gives throwaway overlays what this host and these files call for. Safe to use from several
/// threads.
class Throwaways {
 public:
  /// For one sandbox, which it must outlive. Null where none is needed, or none can be had.
  std::unique_ptr<LayerStore> take_store(const Policy& policy);
  /// Takes back that of a sandbox that waits for its command.
  void keep_store(std::unique_ptr<LayerStore> store);

  /// Sets `work` and `copies` in the throwaway ones of `steps`.
  void complete(std::vector<init::MountStep>& steps, const Policy& policy, const LayerStore* store);

 private:
  std::mutex mutex_;
  std::unique_ptr<LayerStore> kept_;
  std::set<std::string> our_own_;  ///< Folders in which a look found no foreign file.
};

}  // namespace verigate::sandbox
