#include "sandbox/init/broker/unix_calls.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

#include <climits>

#include "sandbox/os/cgroups.hpp"

namespace verigate::sandbox::init {
namespace {

constexpr std::size_t kNameAt = offsetof(sockaddr_un, sun_path);

std::string address_of(const std::string& path) {
  constexpr sa_family_t kFamily = AF_UNIX;
  return std::string(reinterpret_cast<const char*>(&kFamily), sizeof kFamily) + path;
}

/// Empty for an abstract address. Programs get round the limit on its length through /proc/self.
std::string path_in(const std::string& address, const Call& call) {
  if (!address.starts_with(address_of(""))) return "";
  const std::string path = address.substr(kNameAt, address.find('\0', kNameAt) - kNameAt);
  constexpr std::string_view kSelf = "/proc/self/";
  constexpr std::string_view kDevices = "/dev/";
  if (path.starts_with("/dev/fd/")) return call.in_proc(path.substr(kDevices.size()));
  return path.starts_with(kSelf) ? call.in_proc(path.substr(kSelf.size())) : path;
}

os::Fd working_folder(const Call& call) { return os::open_file(call.in_proc("cwd"), O_PATH); }

mode_t umask_of(const Call& call) {
  constexpr std::string_view kKey = "\nUmask:";
  const std::string status = os::read_setting(call.in_proc("status"));
  const std::size_t at = status.find(kKey);
  return at == std::string::npos
             ? S_IRWXG | S_IRWXO
             : static_cast<mode_t>(std::strtoul(&status[at + kKey.size()], nullptr, 8));
}

bool is_same_file(const os::Fd& one, const os::Fd& other) {
  struct stat first{};
  struct stat second{};
  return one && fstat(one.get(), &first) == 0 && fstat(other.get(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool lies_in(const os::Fd& file, const std::vector<std::string>& folders) {
  std::array<char, PATH_MAX> path{};
  return readlink(file.proc_path().c_str(), path.data(), path.size() - 1) > 0 &&
         std::ranges::any_of(folders, [&](const std::string& folder) {
           return std::string_view(path.data()).starts_with(folder + "/");
         });
}

}  // namespace

int bind_unix(Socket& socket, const std::string& address, const Call& call,
              const std::vector<std::string>& writable) {
  const std::string path = path_in(address, call);
  if (path.empty()) return socket.bind(address);
  // By the name that it gave, because programs read that back. Init has no other use for either.
  const os::Fd folder = working_folder(call);
  if (!path.starts_with('/')) os::check(fchdir(folder.get()), "enter the caller's folder");
  umask(umask_of(call));
  if (const int error = socket.bind(address_of(path)); error != 0) return error;
  // Another socket may have been put there since. Ours does not listen yet.
  os::Fd file(openat(folder.get(), path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!file || !lies_in(file, writable)) return 0;
  if (make_socket(AF_UNIX, socket.type, 0).connect(address_of(file.proc_path())) == ECONNREFUSED)
    socket.file = std::move(file);
  return 0;
}

int listen_unix(Socket& socket, int backlog) {
  if (listen(socket.copy.get(), backlog) != 0) return errno;
  socket.address = socket.own_address();
  return 0;
}

int connect_unix(Socket& socket, const std::string& address, const Call& call, SocketTable& sockets,
                 const std::vector<os::Fd>& allowed) {
  const std::string path = path_in(address, call);
  const os::Fd file =
      path.empty() ? os::Fd() : os::open_at(working_folder(call).get(), path, O_PATH);
  // Each type of socket has abstract names of its own.
  const SocketPointer server = sockets.listener([&](const Socket& other) {
    return file ? is_same_file(other.file, file)
                : other.family == AF_UNIX && other.type == socket.type && other.address == address;
  });
  const auto is_called = [&](const os::Fd& one) { return is_same_file(one, file); };
  if (!server && std::ranges::none_of(allowed, is_called)) return ECONNREFUSED;
  const int error = socket.connect(file ? address_of(file.proc_path()) : address);
  if (error == 0) sockets.connected(socket);
  return error;
}

}  // namespace verigate::sandbox::init
