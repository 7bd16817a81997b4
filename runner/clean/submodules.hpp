#pragma once

#include "runner/clean/source.hpp"

namespace verigate::runner {

/// A submodule that `git clone --recurse-submodules` would check out.
struct Submodule {
  std::string path;  ///< Below its parent's folder.
  std::string name;
};

/// In order. A link to a commit that .gitmodules does not list stays an empty folder.
std::vector<Submodule> submodules_of(const Part& part);

/// The repositories on this machine that may hold its commits, the likeliest first.
std::vector<git::Location> origins_of(const Submodule& submodule, const Part& parent);

}  // namespace verigate::runner
