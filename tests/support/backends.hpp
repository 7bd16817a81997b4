#pragma once

#include <poll.h>

#include <string>
#include <vector>

#include "sandbox/backend.hpp"
#include "tests/support/listener.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {

/// A workbench for what must work under every backend that the host has.
class EveryBackend : public Workbench {
 protected:
  [[nodiscard]] bool needs_namespaces() const override { return !is_default_container(); }

  /// For each way to confine a check, a shell function `gate COMMAND ARGUMENTS...` that uses it.
  [[nodiscard]] static std::vector<std::string> gates() {
    std::vector<std::string> all;
    if (!is_default_container()) all.push_back(gate_with("", "namespaces"));
    for (const std::string& one : landlock_gates()) all.push_back(one);
    return all;
  }

  [[nodiscard]] static std::vector<std::string> landlock_gates() {
    constexpr unsigned kOldAbi = 4;
    if (sandbox::landlock_abi() == 0) return {};
    std::vector<std::string> all = {gate_with("", "landlock")};
    if (is_default_container() || sandbox::landlock_abi() <= kOldAbi) return all;
    // Root is then as in a default container: it can map no ids and read no other user's memory.
    const std::string as_in_docker =
        GetParam() == User::kRoot ? " setpriv --bounding-set=-sys_admin,-sys_ptrace,-setfcap" : "";
    all.push_back(gate_with("VERIGATE_LANDLOCK_ABI=4" + as_in_docker, "landlock"));
    return all;
  }

 private:
  static bool is_default_container() {
    return sandbox::value_of(sandbox::current_environment(), "VERIGATE_TEST_BACKEND") == "landlock";
  }

  static std::string gate_with(const std::string& prefix, const std::string& backend) {
    return "gate() { " + prefix + R"( verigate "$1" --sandbox )" + backend + R"( "${@:2}"; }; )";
  }
};

/// One that nothing listens on.
inline std::string free_port() { return listen_on_loopback(SOCK_STREAM).address; }

inline bool was_called(const sandbox::os::Fd& listener) {
  pollfd event = {listener.get(), POLLIN, 0};
  return poll(&event, 1, 0) > 0;
}

}  // namespace verigate::testing
