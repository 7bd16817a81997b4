#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace verigate::sandbox::os {

/// As reserve(), for what may be tens of megabytes. Taking those a small page at a time costs more
/// than filling them does.
template <typename Container>
void reserve_large(Container& container, std::size_t count) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  container.reserve(count);
  void* start = container.data();
  std::size_t size = count * sizeof(typename Container::value_type);
  if (std::align(kHugePage, kHugePage, start, size) != nullptr)
    madvise(start, size - size % kHugePage, MADV_HUGEPAGE);
}

}  // namespace verigate::sandbox::os
