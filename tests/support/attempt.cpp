// Tries one thing and prints "ok" or the name of the error. A system call that could do harm gets
// invalid arguments, so that only its error tells whether a filter stopped it.

#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/sockets.hpp"

namespace {

using Words = std::vector<std::string>;

long number(const Words& words, std::size_t index) {
  return index < words.size() ? std::stol(words[index], nullptr, 0) : 0;
}

template <typename Address>
int connect_to(int fd, const Address& address, std::size_t size = sizeof(Address)) {
  if (fd < 0) return fd;
  return connect(fd, reinterpret_cast<const sockaddr*>(&address), static_cast<socklen_t>(size));
}

sockaddr_in loopback(long port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

long send_datagram(const Words& words) {
  const int fd = socket(AF_INET, SOCK_DGRAM, 0);
  if (connect_to(fd, loopback(number(words, 0))) != 0) return -1;
  // A refusal shows at the second attempt.
  return send(fd, "x", 1, 0) < 0 ? -1 : send(fd, "x", 1, 0);
}

long connect_unix(const Words& words) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  const std::size_t size = words.at(0).copy(address.sun_path, sizeof address.sun_path - 1);
  if (words[0].starts_with('@')) address.sun_path[0] = '\0';
  return connect_to(socket(AF_UNIX, SOCK_STREAM, 0), address,
                    offsetof(sockaddr_un, sun_path) + size);
}

long serve_self_on_unix(const Words& words) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  words.at(0).copy(address.sun_path, sizeof address.sun_path - 1);
  unlink(address.sun_path);
  const int server = socket(AF_UNIX, SOCK_STREAM, 0);
  if (server < 0 || bind(server, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(server, 1) != 0)
    return -1;
  return connect_unix(words);
}

long serve_self(const Words& /*words*/) {
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (server < 0 || bind(server, generic, size) != 0 || listen(server, 1) != 0 ||
      getsockname(server, generic, &size) != 0) {
    return -1;
  }
  return connect_to(socket(AF_INET, SOCK_STREAM, 0), address);
}

/// Reads the page first, which is the case that some filesystems give no new timestamp.
long write_mapped(const Words& words) {
  const int fd = open(words.at(0).c_str(), O_RDWR);
  void* page = fd < 0 ? MAP_FAILED : mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (page == MAP_FAILED) return -1;
  auto* byte = static_cast<volatile char*>(page);
  *byte = static_cast<char>(*byte + 1);
  return 0;
}

/// Dirties a mapped page, says so, and writes to it again once the second file exists.
long write_mapped_twice(const Words& words) {
  auto* byte = static_cast<volatile char*>(
      mmap(nullptr, 1, PROT_WRITE, MAP_SHARED, open(words.at(0).c_str(), O_RDWR), 0));
  *byte = *byte;
  std::cout << "mapped\n" << std::flush;
  while (access(words.at(1).c_str(), F_OK) != 0) usleep(1000);
  *byte = '!';
  return unlink(words[1].c_str());
}

long hold_mebibytes(const Words& words) {
  const std::string held(static_cast<std::size_t>(number(words, 0)) << 20U, 'x');
  sleep(2);
  return std::ssize(held);
}

long hold_threads(const Words& words) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1U << 17U);
  const auto idle = [](void* nothing) {
    pause();
    return nothing;
  };
  pthread_t thread{};
  for (long i = 0; i < number(words, 0); ++i) pthread_create(&thread, &small, idle, nullptr);
  return sleep(3);
}

/// Forks and exits, again and again, for at most 20 seconds. Two processes live at a time.
long hop(const Words& words) {
  const std::time_t end = std::time(nullptr) + 20;
  while (std::time(nullptr) < end) {
    if (fork() != 0) _exit(0);
    if (!words.empty()) setsid();
  }
  return open("build/outlived", O_WRONLY | O_CREAT, 0644);
}

/// Every process forks nine times at most, which makes up to 512, and waits.
long breed(const Words& /*words*/) {
  for (int generation = 0; generation < 9; ++generation) fork();
  return sleep(20);
}

long call_by_name(const Words& words) {
  static const std::map<std::string, long> kCalls = {
      {"add_key", SYS_add_key},     {"clone3", SYS_clone3},
      {"ioctl", SYS_ioctl},         {"io_uring_setup", SYS_io_uring_setup},
      {"keyctl", SYS_keyctl},       {"mount", SYS_mount},
      {"open_tree", SYS_open_tree}, {"request_key", SYS_request_key},
      {"setns", SYS_setns},         {"socket", SYS_socket},
      {"unshare", SYS_unshare},     {"kill", SYS_kill}};
  const long call = kCalls.contains(words.at(0)) ? kCalls.at(words[0]) : number(words, 0);
  return syscall(call, number(words, 1), number(words, 2), number(words, 3), 0L, 0L, 0L);
}

long call_as_i386(const Words& /*words*/) {
#ifdef __x86_64__
  long result = 20;  // getpid. NOLINT(misc-const-correctness)
  asm volatile("int $0x80" : "+a"(result) : : "memory", "r8", "r9", "r10", "r11");
  return result;
#else
  errno = ENOSYS;
  return -1;
#endif
}

long attempt(const std::string& action, const Words& arguments) {
  const std::map<std::string, std::function<long(const Words&)>> actions = {
      {"breed", breed},
      {"hop", hop},
      {"call", call_by_name},
      {"hold", hold_mebibytes},
      {"threads", hold_threads},
      {"mmap-twice", write_mapped_twice},
      {"i386", call_as_i386},
      {"mmap", write_mapped},
      {"serve", serve_self},
      {"sockets",
       [](const Words& words) {
         verigate::testing::act_out(words);
         return 0;
       }},
      {"udp", send_datagram},
      {"unix", connect_unix},
      {"unix-self", serve_self_on_unix},
      {"truncate", [](const Words& words) { return truncate(words.at(0).c_str(), 0); }},
      {"open-truncating",
       [](const Words& words) { return open(words.at(0).c_str(), O_RDONLY | O_TRUNC); }},
      {"pty", [](const Words&) { return posix_openpt(O_RDWR | O_NOCTTY); }},
      {"read", [](const Words& words) { return open(words.at(0).c_str(), O_RDONLY); }},
      {"write",
       [](const Words& words) {
         return open(words.at(0).c_str(), O_WRONLY | O_CREAT | O_NONBLOCK, 0644);
       }},
      {"shm",
       [](const Words& words) {
         shmid_ds status{};
         return shmctl(static_cast<int>(number(words, 0)), IPC_STAT, &status);
       }},
      {"tcp",
       [](const Words& words) {
         return connect_to(socket(AF_INET, SOCK_STREAM, 0), loopback(number(words, 0)));
       }},
      {"thread", [](const Words&) {
         std::thread([] {}).join();
         return 0;
       }}};
  const long result = actions.at(action)(arguments);
  return result < 0 ? errno : 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const long error = attempt(argv[1], {argv + 2, argv + argc});
  std::cout << (error == 0 ? "ok" : strerrorname_np(static_cast<int>(error))) << "\n";
}
