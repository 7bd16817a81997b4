#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace verigate::sandbox::os {

/// A program that shares ours can ask the user on the terminal, and gets their Ctrl-C.
enum class Session : std::uint8_t { kOwn, kShared };

/// Starts a program with default signal handling. `fds[n]` becomes its
/// descriptor n. None of our code runs in the child, so threads are no danger.
pid_t spawn(const std::string& program, std::vector<std::string> argv, std::vector<std::string> env,
            const std::vector<int>& fds, const std::string& cwd = "",
            Session session = Session::kOwn);

/// Waits for a child and gives its wait status, or -1 if somebody else reaped it.
int wait_for(pid_t child);

}  // namespace verigate::sandbox::os
