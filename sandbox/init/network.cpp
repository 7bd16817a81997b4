#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/cgroups.hpp"

namespace verigate::sandbox::init {

void raise_loopback() {
  const os::Fd handle(os::check(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket"));
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, IFNAMSIZ);
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  os::check(ioctl(handle.get(), SIOCSIFFLAGS, &request), "raise loopback");
  // Root can serve on port 80 outside, by a capability that it loses. The setting is this
  // namespace's.
  if (geteuid() == 0) os::write_setting("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

os::Fd listen_on_loopback(std::uint16_t port) {
  os::Fd listener(
      os::check(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "open a socket"));
  const sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  os::check(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "bind the proxy's port");
  os::check(listen(listener.get(), SOMAXCONN), "listen for the proxy");
  return listener;
}

}  // namespace verigate::sandbox::init
