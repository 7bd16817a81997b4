// Writes a Source's files into a checkout that has been renewed.

#pragma once

#include <map>

#include "runner/clean/renewal.hpp"
#include "runner/clean/source.hpp"

namespace verigate::runner {

Items items_of(const Source& source);

/// Stands for the attributes and settings by which git converts the files, and for the umask.
Digest recipe_of(const Source& source, mode_t folder_mode);

/// Has git write the items that are not there. Throws Failure if the machine lacks their content.
void write_covered(int root, const Source& source, const Items& items, const Progress& progress);

/// Gives those the time `now`, and the files in `earlier` their own. Then it writes git's indexes.
void finish_covered(int root, const Source& source, Items& items, FileTime now,
                    const std::map<std::string, FileTime>& earlier);

}  // namespace verigate::runner
