#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "sandbox/native/helper.hpp"

namespace verigate::sandbox {

/// Starts helpers ahead of need and lets used ones exit in their own time. Each serves one command.
/// Safe to use from several threads.
class HelperPool {
 public:
  /// Keeps this foundation laid for the next `runs` commands.
  void expect(const init::Foundation& foundation, std::size_t runs);

  /// A helper that has been sent `plan`. Throws std::system_error.
  std::unique_ptr<Helper> start(const init::LaunchPlan& plan, std::span<const os::Fd> streams = {});
  /// Takes back one that still waits for its task.
  void keep(std::unique_ptr<Helper> helper);
  /// Takes one whose command's processes are all dead.
  void retire(std::unique_ptr<Helper> helper);

 private:
  std::unique_ptr<Helper> spawn();
  void lay_foundations();

  std::mutex mutex_;
  os::Fd image_;
  init::Foundation foundation_;
  std::size_t runs_to_come_ = 0;
  std::deque<std::unique_ptr<Helper>> waiting_;
  std::deque<std::unique_ptr<Helper>> exiting_;
};

}  // namespace verigate::sandbox
