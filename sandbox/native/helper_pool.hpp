#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "sandbox/native/helper.hpp"

namespace verigate::sandbox {

/// Starts helpers ahead of need and lets used ones exit in their own time. Each sandbox serves one
/// command. Safe to use from several threads.
class HelperPool {
 public:
  /// Lays this foundation for the first of `runs` commands. Each then lays its own for the next.
  void expect(const init::Foundation& foundation, std::size_t runs);

  /// A helper that has been sent `plan`. Throws std::system_error.
  std::unique_ptr<Helper> start(const init::LaunchPlan& plan, std::span<const os::Fd> streams = {});
  /// Takes back one that still waits for its task.
  void keep(std::unique_ptr<Helper> helper);
  /// Takes one whose command's processes are all dead. If the command `ended_well`, by itself and
  /// with no order from us, the helper may build another's sandbox.
  void retire(std::unique_ptr<Helper> helper, bool ended_well);

 private:
  void dismiss(std::unique_ptr<Helper> helper);
  void lay(const init::Foundation& foundation);

  std::mutex mutex_;
  std::size_t runs_to_come_ = 0;
  std::unique_ptr<Helper> waiting_;
  std::unique_ptr<Helper> idle_;
  std::vector<std::unique_ptr<Helper>> exiting_;
};

}  // namespace verigate::sandbox
