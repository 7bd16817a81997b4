// Left to itself, git-lfs would download what the machine lacks or leave a pointer, and would link
// the user's objects into the checkout. So git writes the pointers, and the content is copied here.

#pragma once

#include "runner/clean/source.hpp"

namespace verigate::runner {

struct LfsFile {
  const Part* part = nullptr;
  std::string path;  ///< Below the part's folder.
  std::string id;    ///< The content's SHA-256.
};

/// Those of the part's files that read like pointers.
std::vector<LfsFile> find_pointers(int root, const Part& part,
                                   const std::vector<std::string>& paths);

/// Gives their content to those that have the attribute `filter=lfs`. Throws Failure if it is not
/// on this machine.
void replace_pointers(int root, std::vector<LfsFile> files, const Progress& progress);

}  // namespace verigate::runner
