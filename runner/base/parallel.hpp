#pragma once

#include <cstddef>
#include <functional>
#include <future>

namespace verigate::runner {

/// Calls `body` for consecutive ranges that make up 0 to `count`, on all processors if
/// `worth_threads`. Between its own ranges, the calling thread calls `tick`. The first exception
/// stops the work and is rethrown.
void for_each_range(
    std::size_t count, bool worth_threads,
    const std::function<void(std::size_t begin, std::size_t end)>& body,
    const std::function<void()>& tick = [] {});

/// As for_each_range() on all processors, for work that may take long. Once it has taken a second,
/// the calling thread tells `progress` how many are done.
void for_each_slowly(std::size_t count, const std::function<void(std::size_t index)>& body,
                     const std::function<void(std::size_t done)>& progress);

/// On a thread of its own or, if the host has none to spare, when the result is asked for.
template <typename Work>
auto in_background(const Work& work) {
  return std::async(std::launch::async | std::launch::deferred, work);
}

}  // namespace verigate::runner
