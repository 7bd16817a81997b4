#include "sandbox/init/broker/call.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <span>
#include <system_error>

#include "sandbox/init/stand_in.hpp"
#include "sandbox/init/steps.hpp"
#include "sandbox/os/cgroups.hpp"

namespace verigate::sandbox::init {

ino_t socket_at(Descriptor descriptor) {
  constexpr std::string_view kStart = "socket:[";
  const std::string link =
      "/proc/" + std::to_string(descriptor.process) + "/fd/" + std::to_string(descriptor.number);
  const AsUserOf owner(descriptor.process);
  std::array<char, 32> target{};
  if (readlink(link.c_str(), target.data(), target.size() - 1) < 0) {
    errno = errno == ENOENT ? EBADF : EPERM;
    return 0;
  }
  errno = ENOTSOCK;
  return std::string_view(target.data()).starts_with(kStart)
             ? std::strtoull(&target[kStart.size()], nullptr, 10)
             : 0;
}

std::map<ino_t, Descriptor> sockets_of_descendants() {
  std::map<ino_t, Descriptor> found;
  for (const Process& process : descendants()) {
    try {
      const AsUserOf owner(process.pid);
      const os::Fd folder =
          os::open_file("/proc/" + std::to_string(process.pid) + "/fd", O_RDONLY | O_DIRECTORY);
      for (const os::FolderEntry& entry : os::list_folder(folder.get())) {
        const Descriptor descriptor = {process.pid, std::stoi(entry.name)};
        found.emplace(socket_at(descriptor), descriptor);
      }
    } catch (const std::system_error&) {
      continue;  // It has ended.
    }
  }
  return found;
}

std::optional<Call> Call::receive(const os::Fd& listener) {
  Call call(listener.get());
  if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &call.question_) == 0) return call;
  if (errno != ENOENT && errno != EINTR) os::throw_errno("receive a system call");
  return std::nullopt;
}

std::string Call::in_proc(const std::string& name) const {
  return "/proc/" + std::to_string(thread()) + "/" + name;
}

int Call::integer(std::size_t argument) const {
  return static_cast<int>(std::span(question_.data.args)[argument]);
}

std::string Call::memory(std::size_t argument, std::size_t size) const {
  // Older versions of Docker refuse process_vm_readv. An arm64 pointer may have a tag on top.
  constexpr std::uint64_t kAddressBits = (1ULL << 56U) - 1;
  const os::Fd file(open(in_proc("mem").c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes(size, '\0');
  const ssize_t got =
      pread(file.get(), bytes.data(), size,
            static_cast<off_t>(std::span(question_.data.args)[argument] & kAddressBits));
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  return bytes;
}

bool Call::is_waiting() const {
  return ioctl(listener_, SECCOMP_IOCTL_NOTIF_ID_VALID, &question_.id) == 0;
}

void Call::answer(int error) const {
  const seccomp_notif_resp answer = {.id = question_.id, .error = -error};
  ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

int Call::answer_with(const os::Fd& file, bool close_on_exec) const {
  const seccomp_notif_addfd gift = {.id = question_.id,
                                    .flags = SECCOMP_ADDFD_FLAG_SEND,
                                    .srcfd = static_cast<std::uint32_t>(file.get()),
                                    .newfd_flags = close_on_exec ? O_CLOEXEC : 0U};
  return ioctl(listener_, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
}

void Call::let_through() const {
  const seccomp_notif_resp answer = {.id = question_.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

bool Call::yield_to_signal() const {
  const std::string status = os::read_setting(in_proc("status"));
  const auto signals = [&](const std::string& key) {
    const std::size_t at = status.find("\n" + key);
    return at == std::string::npos ? 0 : std::strtoull(&status[at + key.size() + 1], nullptr, 16);
  };
  // The kernel gives a process's signal to its first thread, if that takes it.
  const bool is_first = os::number_after(status, "Tgid:") == question_.pid;
  if (((signals("SigPnd:") | (is_first ? signals("ShdPnd:") : 0)) & ~signals("SigBlk:")) == 0)
    return false;
  // The kernel's own ERESTARTSYS, which it turns into EINTR or a restart, as the handler asks.
  constexpr int kRestart = 512;
  answer(kRestart);
  return true;
}

}  // namespace verigate::sandbox::init
