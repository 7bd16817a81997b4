#include "runner/workspace/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace verigate::runner {
namespace {

std::size_t processors() {
  constexpr int kMost = 16;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return kMost;
  return static_cast<std::size_t>(std::min(CPU_COUNT(&allowed), kMost));
}

}  // namespace

void for_each_index(std::size_t count, bool worth_threads,
                    const std::function<void(std::size_t)>& body,
                    const std::function<void()>& tick) {
  // Neighbours share a folder, so taking them together keeps threads off each other's locks.
  const std::size_t batch = std::clamp<std::size_t>(count / 1024, 1, 64);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t first = next.fetch_add(batch); first < count;
           first = next.fetch_add(batch)) {
        for (std::size_t i = first; i < std::min(count, first + batch); ++i) body(i);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  if (!worth_threads) return work();
  std::vector<std::future<void>> workers(std::min(processors(), count));
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  constexpr std::chrono::milliseconds kTick{100};
  for (auto& worker : workers) {
    while (worker.wait_for(kTick) != std::future_status::ready) tick();
    worker.get();
  }
}

}  // namespace verigate::runner
