#include "runner/base/parallel.hpp"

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

void for_each_range(std::size_t count, bool worth_threads,
                    const std::function<void(std::size_t, std::size_t)>& body,
                    const std::function<void()>& tick) {
  // Neighbours share a folder, so taking them together keeps threads off each other's locks.
  const std::size_t batch = worth_threads ? std::clamp<std::size_t>(count / 256, 1, 128) : count;
  std::atomic<std::size_t> next = 0;
  const auto work = [&](bool ticks) {
    try {
      for (std::size_t first = next.fetch_add(batch); first < count;
           first = next.fetch_add(batch)) {
        body(first, std::min(count, first + batch));
        if (ticks) tick();
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; worth_threads && i < std::min(processors(), count); ++i)
    others.push_back(in_background([&] { work(false); }));
  work(true);
  constexpr std::chrono::milliseconds kTick{100};
  for (auto& other : others) {
    while (other.wait_for(kTick) == std::future_status::timeout) tick();
    other.get();
  }
}

void for_each_slowly(std::size_t count, const std::function<void(std::size_t)>& body,
                     const std::function<void(std::size_t)>& progress) {
  std::atomic<std::size_t> done = 0;
  auto work = in_background([&] {
    for_each_range(count, true, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i, ++done) body(i);
    });
  });
  for (std::chrono::milliseconds pause{1000}; work.wait_for(pause) == std::future_status::timeout;
       pause = std::chrono::milliseconds(100))
    progress(done);
  work.get();
}

}  // namespace verigate::runner
