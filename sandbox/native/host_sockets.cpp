#include "sandbox/native/host_sockets.hpp"

#include <fcntl.h>

#include "sandbox/os/fd.hpp"
#include "sandbox/os/mount_table.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox {

std::set<std::filesystem::path> host_sockets() {
  std::set<std::string> names;
  const os::Fd table = os::open_file("/proc/self/net/unix", O_RDONLY);
  for (const std::string& line : os::split(os::read_all(table.get()), '\n')) {
    if (const std::size_t at = line.find(" /"); at != std::string::npos) {
      names.insert(line.substr(at + 1));
    }
  }
  // A socket mounted into a container was bound in another network namespace.
  for (const os::MountEntry& mount : os::mount_table()) {
    if (mount.root != "/") names.insert(mount.point);
  }
  std::set<std::filesystem::path> sockets;
  for (const std::string& name : names) {
    std::error_code gone;
    if (!std::filesystem::is_socket(name, gone)) continue;
    if (const auto real = os::real_path(name)) sockets.insert(*real);
  }
  return sockets;
}

}  // namespace verigate::sandbox
