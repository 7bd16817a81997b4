#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>

#include "sandbox/init/protocol.hpp"
#include "sandbox/limits.hpp"

namespace verigate::sandbox::init {

/// The command's cgroups, below the caller's own. Destroy it once their processes are dead.
class Cgroups {
 public:
  Cgroups() = default;
  Cgroups(const Cgroups&) = delete;
  Cgroups& operator=(const Cgroups&) = delete;
  ~Cgroups();

  /// Takes out of its limits those that the host lets a cgroup hold.
  void take_over(Foundation& foundation);
  void add(pid_t init) const;

  [[nodiscard]] bool empty() const { return folders_.empty(); }
  [[nodiscard]] std::optional<Limit> exceeded() const;

 private:
  /// The folder's path and a slash, or nothing.
  std::string create(const std::string& controller);

  std::set<std::string> folders_;
};

/// The limit that the kernel has enforced in one of these cgroups. Each path ends in a slash.
std::optional<Limit> exceeded_in(const std::set<std::string>& folders);

}  // namespace verigate::sandbox::init
