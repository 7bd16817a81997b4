#include "sandbox/init/namespaces.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/network_use.hpp"

namespace verigate::sandbox::init {
namespace {

void map_ids(const Foundation& foundation, const std::string& process) {
  const auto set = [&](const std::string& file, const std::string& text) {
    const os::Fd fd = os::open_file(process + file, O_WRONLY);
    os::check(write(fd.get(), text.data(), text.size()), "write", file);
  };
  // An ordinary user may only write gid_map after this.
  set("setgroups", "deny");
  set("uid_map", foundation.uid_map);
  set("gid_map", foundation.gid_map);
}

/// Empty if it cannot be opened, and the next init then gets a new one.
os::Fd handle_on(const std::string& name) {
  return os::Fd(open(name.c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

pid_t Namespaces::create_init() {
  const Foundation& foundation = plan_.foundation;
  if (!foundation.namespaced()) return os::check(fork(), "create a process");
  if (users_) has_joined_users_ = setns(users_.get(), CLONE_NEWUSER) == 0;
  const bool has_network =
      foundation.host_network ||
      (has_joined_users_ && network_ && setns(network_.get(), CLONE_NEWNET) == 0 &&
       os::is_unused_network(os::read_setting("/proc/self/net/sockstat"),
                             os::read_setting("/proc/self/net/dev")));
  users_ = {};
  network_ = {};
  const long flags = SIGCHLD | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS |
                     (has_joined_users_ ? 0 : CLONE_NEWUSER) | (has_network ? 0 : CLONE_NEWNET);
  const auto init =
      static_cast<pid_t>(os::check(syscall(SYS_clone, flags, 0, 0, 0, 0), "create namespaces"));
  if (init == 0) return 0;
  const std::string process = "/proc/" + std::to_string(init) + "/";
  if (!has_joined_users_) map_ids(foundation, process);
  if (!plan_.lets_launcher_stay()) return init;
  if (!has_joined_users_) users_ = handle_on(process + "ns/user");
  if (!foundation.host_network) network_ = handle_on(process + "ns/net");
  return init;
}

}  // namespace verigate::sandbox::init
