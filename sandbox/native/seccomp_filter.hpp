#pragma once

#include <optional>
#include <string>

namespace verigate::sandbox {

struct FilterOptions {
  bool user_namespaces = false;
  /// Set if there are no namespaces, so that the filter must do what this version of Landlock
  /// cannot.
  std::optional<unsigned> landlock_abi;
  bool host_network = false;
  bool brokered = false;  ///< As in Walls.
};

/// The BPF program for this machine's architecture. It denies what reaches past the namespaces
/// and allows the rest, because arbitrary builds outgrow any allowlist.
std::string build_seccomp_program(const FilterOptions& options);
/// With no options. It is built once.
const std::string& usual_seccomp_program();

}  // namespace verigate::sandbox
