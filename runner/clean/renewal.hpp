// Makes a kept checkout as good as new. Every covered file gets a new time, as in a fresh clone, so
// that no earlier build seems up to date.

#pragma once

#include <chrono>

#include "runner/clean/inventory.hpp"

namespace verigate::runner {

/// Since the epoch.
using FileTime = std::chrono::nanoseconds;

struct Renewal {
  Inventory kept;
  FileTime time{};  ///< That the covered files got.
};

/// Removes from the checkout all but `.git` and the items whose stamps are as listed, and renews
/// those. Each folder gets `folder_mode`.
Renewal renew(int root, Inventory inventory, mode_t folder_mode);

/// Takes over into `wanted` the kept items that have the same origin, and removes the rest from the
/// checkout. It creates the folders that are new.
void take_over(int root, Inventory kept, Inventory& wanted, mode_t folder_mode);

void set_time(int folder, const char* name, FileTime time);
/// Also notes what stat then says of the item, which is called `name` in that folder.
void set_time(int folder, const char* name, FileTime time, Item& item);

timespec as_timespec(FileTime time);

}  // namespace verigate::runner
