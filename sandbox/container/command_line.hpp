// The engine's command line. Nothing here does I/O. The command, its variables and its streams are
// not on it: they go to the helper inside, over a socket.

#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "sandbox/container/layout.hpp"

namespace verigate::sandbox {

inline constexpr const char* kContainerHostName = "verigate";

struct User {
  uid_t id = 0;
  gid_t group = 0;

  bool operator==(const User&) const = default;
};

struct ContainerSpec {
  std::string name;
  User user;  ///< On the host.
  std::vector<Bind> binds;
  std::uint64_t scratch_bytes = 0;  ///< For each private folder.
  bool has_ipv6 = false;            ///< The kernel has.
};

/// Those that the engine is asked for. It makes /dev/shm unasked.
std::vector<std::string> private_folders(const std::vector<Bind>& binds);

/// A rootless Docker can only show its user as root.
User user_inside(const Image& image, User user);

/// Whether the helper must be able to become an ordinary user.
bool switches_user(const Policy& policy, User user);

/// Whether root must be able to use files that it does not own.
inline bool acts_for_others(const Policy& policy, User user) {
  return policy.act_for && user.id == 0;
}

/// The words after the engine's name. The policy has an image.
std::vector<std::string> container_words(const Policy& policy, const ContainerSpec& spec);

}  // namespace verigate::sandbox
