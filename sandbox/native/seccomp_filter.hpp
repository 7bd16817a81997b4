#pragma once

#include <string>

namespace verigate::sandbox {

/// The BPF program for this machine's architecture. It denies what reaches past the namespaces
/// and allows the rest, because arbitrary builds outgrow any allowlist.
std::string build_seccomp_program();

}  // namespace verigate::sandbox
