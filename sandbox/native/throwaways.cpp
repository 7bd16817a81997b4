#include "sandbox/native/throwaways.hpp"

#include <algorithm>

#include "sandbox/foreign_files.hpp"

namespace verigate::sandbox {
namespace {

// How far to look for foreign files. A repository's folders get their groups one by one.
constexpr std::size_t kEntriesOfACache = 50;
constexpr std::size_t kEntriesOfARepository = 600;

}  // namespace

std::unique_ptr<LayerStore> Throwaways::take_store(const Policy& policy) {
  if (std::ranges::count(policy.paths, Access::kThrowaway, &PathRule::access) == 0 ||
      memory_holds_layers())
    return nullptr;
  const std::scoped_lock lock(mutex_);
  return kept_ ? std::move(kept_) : LayerStore::open(policy);
}

void Throwaways::keep_store(std::unique_ptr<LayerStore> store) {
  const std::scoped_lock lock(mutex_);
  kept_ = std::move(store);
}

void Throwaways::complete(std::vector<init::MountStep>& steps, const Policy& policy,
                          const LayerStore* store) {
  const KnownIds ids(policy);
  const std::scoped_lock lock(mutex_);
  for (init::MountStep& step : steps) {
    if (step.kind != init::MountStep::Kind::kThrowaway) continue;
    if (store != nullptr) step.work = store->path();
    if (our_own_.contains(step.source)) continue;
    if (has_foreign_files(step.source, ids,
                          step.optional ? kEntriesOfACache : kEntriesOfARepository)) {
      step.copies =
          foreign_files({.path = step.target, .source = step.source}, rules_of(policy), ids);
    } else {
      our_own_.insert(step.source);
    }
  }
}

}  // namespace verigate::sandbox
