#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace verigate::sandbox::os {

/// Starts a program in a session of its own, with default signal handling. `fds[n]` becomes its
/// descriptor n. None of our code runs in the child, so threads are no danger.
pid_t spawn(const std::string& program, std::vector<std::string> argv, std::vector<std::string> env,
            const std::vector<int>& fds, const std::string& cwd = "");

/// Waits for a child and gives its wait status, or -1 if somebody else reaped it.
int wait_for(pid_t child);

}  // namespace verigate::sandbox::os
