// Init as the first process of a container. What the engine was asked for is not taken on trust.

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <stdexcept>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/sockets.hpp"

namespace verigate::sandbox::init {
namespace {

void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::runtime_error("the engine made a container " + complaint);
}

bool is_read_only(const std::string& path) {
  struct statvfs mount{};
  return statvfs(path.c_str(), &mount) == 0 && (mount.f_flag & ST_RDONLY) != 0;
}

}  // namespace

void call_supervisor() {
  os::Fd socket =
      os::connect_to(SOCK_SEQPACKET, std::string(kStageInContainer) + "/" + kControlSocket);
  constexpr timeval kForEver{};
  setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &kForEver, sizeof kForEver);
  if (socket.get() == kControlFd) {
    socket.release();
  } else {
    os::check(dup3(socket.get(), kControlFd, O_CLOEXEC), "keep the control socket");
  }
}

void inspect_container(const LaunchPlan& plan) {
  require(getpid() == 1, "that shares its processes");
  require(is_read_only("/"), "whose root can be written");
  require(plan.foundation.host_network || !os::has_outer_interface(), "with a network");
  for (const Landmark& landmark : plan.walls.landmarks) {
    struct stat shown{};
    require(stat(landmark.path.c_str(), &shown) == 0 && shown.st_dev == landmark.device &&
                shown.st_ino == landmark.inode,
            "that shows something else at " + landmark.path);
    require(landmark.writable || is_read_only(landmark.path), "that can write " + landmark.path);
  }
}

}  // namespace verigate::sandbox::init
