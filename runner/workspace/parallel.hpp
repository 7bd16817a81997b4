#pragma once

#include <cstddef>
#include <functional>

namespace verigate::runner {

/// Calls `body` for 0 to `count` - 1, on all processors if `worth_threads`. Meanwhile the calling
/// thread calls `tick` ten times a second. The first exception stops the work and is rethrown.
void for_each_index(std::size_t count, bool worth_threads,
                    const std::function<void(std::size_t)>& body,
                    const std::function<void()>& tick);

}  // namespace verigate::runner
