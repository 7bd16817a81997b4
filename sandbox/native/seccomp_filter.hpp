#pragma once

#include <string>

namespace verigate::sandbox {

struct FilterOptions {
  bool user_namespaces = false;
};

/// The BPF program for this machine's architecture. It denies what reaches past the namespaces
/// and allows the rest, because arbitrary builds outgrow any allowlist.
std::string build_seccomp_program(const FilterOptions& options);

}  // namespace verigate::sandbox
