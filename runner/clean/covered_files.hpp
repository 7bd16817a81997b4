// Writes a Source's files into a checkout that has been pruned.

#pragma once

#include <chrono>
#include <map>

#include "runner/clean/inventory.hpp"
#include "runner/clean/source.hpp"

namespace verigate::runner {

/// Since the epoch.
using FileTime = std::chrono::nanoseconds;

Items items_of(const Source& source);

/// Stands for the attributes and settings by which git converts the files.
Digest recipe_of(const Source& source);

/// Has git write the items that are not there. Throws Failure if the machine lacks their content.
void write_covered(int root, const Source& source, const Items& items, const Progress& progress);

/// Gives every covered file the time `now`, as a fresh clone would, so that no earlier build seems
/// up to date; but those in `earlier` get their own. Notes the stamps, and writes git's indexes.
void renew_covered(int root, const Source& source, Items& items, FileTime now,
                   const std::map<std::string, FileTime>& earlier);

void set_time(int folder, const char* name, FileTime time);

}  // namespace verigate::runner
