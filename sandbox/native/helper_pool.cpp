#include "sandbox/native/helper_pool.hpp"

#include <algorithm>
#include <system_error>

namespace verigate::sandbox {

void HelperPool::expect(const init::Foundation& foundation, std::size_t runs) {
  const std::scoped_lock lock(mutex_);
  runs_to_come_ = runs;
  lay(foundation);
}

std::unique_ptr<Helper> HelperPool::start(const init::LaunchPlan& plan,
                                          std::span<const os::Fd> streams) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Helper> helper = std::move(waiting_);
  if (helper && !helper->can_continue_with(plan)) helper.reset();
  if (!helper) helper = std::make_unique<Helper>();
  helper->send(plan, streams);
  if (plan.extent == init::Extent::kWhole && runs_to_come_ > 0) {
    --runs_to_come_;
    lay(plan.foundation);  // Commands in a row tend to be alike.
  }
  return helper;
}

void HelperPool::keep(std::unique_ptr<Helper> helper) {
  const std::scoped_lock lock(mutex_);
  waiting_ = std::move(helper);
}

void HelperPool::retire(std::unique_ptr<Helper> helper, bool ended_well) {
  const std::scoped_lock lock(mutex_);
  if (runs_to_come_ == 0) return;
  // The next command's foundation is laid already.
  if (ended_well && runs_to_come_ > 1) std::swap(helper, idle_);
  if (helper) dismiss(std::move(helper));
}

void HelperPool::dismiss(std::unique_ptr<Helper> helper) {
  kill_all(helper->control());
  std::erase_if(exiting_, [](const auto& earlier) { return earlier->has_exited(); });
  exiting_.push_back(std::move(helper));
}

void HelperPool::lay(const init::Foundation& foundation) {
  // A pin is on a folder that the running command can reach.
  if (runs_to_come_ == 0 || std::ranges::count(foundation.mounts, init::MountStep::Kind::kPin,
                                               &init::MountStep::kind) > 0)
    return;
  try {
    std::unique_ptr<Helper> helper = std::move(idle_);
    if (helper && helper->can_repeat(foundation)) {
      helper->begin_again();
    } else {
      if (helper) dismiss(std::move(helper));
      helper = std::make_unique<Helper>();
      helper->send({.extent = init::Extent::kFoundation, .foundation = foundation});
    }
    waiting_ = std::move(helper);
  } catch (const std::system_error&) {
    return;  // The command that needs one tries again, and reports it.
  }
}

}  // namespace verigate::sandbox
