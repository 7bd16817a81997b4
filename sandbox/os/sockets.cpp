#include "sandbox/os/sockets.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>

namespace verigate::sandbox::os {
namespace {

struct Address {
  sockaddr_storage storage{};
  socklen_t size = sizeof(sockaddr_in6);

  template <typename Kind>
  Kind* as() {
    return reinterpret_cast<Kind*>(&storage);
  }
};

Address parse(const std::string& text) {
  Address address;
  if (text.starts_with('/') || text.starts_with('@')) {
    auto& local = *address.as<sockaddr_un>();
    local.sun_family = AF_UNIX;
    address.size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) +
                                          text.copy(local.sun_path, sizeof local.sun_path - 1));
    if (text.starts_with('@')) local.sun_path[0] = '\0';
    return address;
  }
  const std::string ip = text.substr(0, text.rfind(':'));
  // Both kinds of address have the family and the port in the same place.
  auto& four = *address.as<sockaddr_in>();
  four.sin_port = htons(static_cast<std::uint16_t>(std::stoi(text.substr(ip.size() + 1))));
  four.sin_family = inet_pton(AF_INET, ip.c_str(), &four.sin_addr) == 1 ? AF_INET : AF_INET6;
  if (four.sin_family == AF_INET6)
    inet_pton(AF_INET6, ip.c_str(), &address.as<sockaddr_in6>()->sin6_addr);
  return address;
}

Fd socket_for(const Address& address, int type) {
  return Fd(check(socket(address.storage.ss_family, type | SOCK_CLOEXEC, 0), "open a socket"));
}

}  // namespace

Listener listen_at(int type, const std::string& address) {
  Address place = parse(address);
  Listener listener = {socket_for(place, type), address};
  check(bind(listener.fd.get(), place.as<sockaddr>(), place.size), "bind", address);
  if (type != SOCK_DGRAM) check(listen(listener.fd.get(), SOMAXCONN), "listen on", address);
  if (place.storage.ss_family == AF_UNIX) return listener;
  check(getsockname(listener.fd.get(), place.as<sockaddr>(), &place.size), "inspect", address);
  listener.address = address.substr(0, address.rfind(':') + 1) +
                     std::to_string(ntohs(place.as<sockaddr_in>()->sin_port));
  return listener;
}

Fd connect_to(int type, const std::string& address) {
  Address place = parse(address);
  Fd fd = socket_for(place, type);
  // A firewall that drops packets would hold it for two minutes.
  constexpr timeval kPatience = {.tv_sec = 5};
  setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience);
  check(connect(fd.get(), place.as<sockaddr>(), place.size), "connect to", address);
  return fd;
}

bool has_outer_interface() {
  ifaddrs* first = nullptr;
  check(getifaddrs(&first), "list the interfaces");
  bool found = false;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next)
    found = found || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP;
  freeifaddrs(first);
  return found;
}

std::optional<std::string> outer_ip() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return std::nullopt;
  std::array<char, INET_ADDRSTRLEN> text{};
  for (const ifaddrs* entry = first; entry != nullptr && text[0] == '\0'; entry = entry->ifa_next) {
    if (entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET &&
        (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
      inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr,
                text.data(), text.size());
  }
  freeifaddrs(first);
  return text[0] == '\0' ? std::nullopt : std::optional<std::string>(text.data());
}

}  // namespace verigate::sandbox::os
