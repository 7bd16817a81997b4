#pragma once

#include <vector>

#include "runner/project/project.hpp"
#include "sandbox/policy.hpp"

namespace verigate::runner {

/// What a check's `network: {connect: [...]}` leads to on this host.
struct Servers {
  std::vector<sandbox::Server> ports;
  std::vector<fs::path> sockets;  ///< As the matrix names them.
  std::set<fs::path> real_sockets;
};

/// Throws Failure for one that is not there, or that would undo the sandbox.
Servers find_servers(const matrix::Check& check, const Project& project);

}  // namespace verigate::runner
