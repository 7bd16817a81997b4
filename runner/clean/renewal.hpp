// Makes a kept checkout as good as new. Every covered file gets a new time, as in a fresh clone, so
// that no earlier build seems up to date.

#pragma once

#include "runner/base/files.hpp"
#include "runner/clean/inventory.hpp"

namespace verigate::runner {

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

/// Sets the time of the item, which is called `name` in that folder, and notes what stat then says.
void set_time(int folder, const char* name, FileTime time, Item& item);

}  // namespace verigate::runner
