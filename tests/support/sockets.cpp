// Acts out a scene with sockets, for `attempt sockets STEP...`. A step is a verb, the name of a
// socket, and more words: "open s tcp" "bind s 127.0.0.1:0" "listen s". As a port, "=s" is that of
// s, and "-" is no address. Prints "VERB:ERROR" for each step that fails, and what the others
// report.

#include "tests/support/sockets.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <sstream>
#include <thread>

#include "sandbox/os/message.hpp"

namespace verigate::testing {
namespace {

struct Address {
  sockaddr_storage bytes{};
  socklen_t size = sizeof(sockaddr_in6);

  template <typename Kind = sockaddr>
  Kind* as() {
    return reinterpret_cast<Kind*>(&bytes);
  }
};

Address name_of(int fd, int (*ask)(int, sockaddr*, socklen_t*) = getsockname) {
  Address address = {.size = sizeof(sockaddr_storage)};
  ask(fd, address.as(), &address.size);
  return address;
}

/// Without the port.
std::string text_of(Address address) {
  if (address.bytes.ss_family == AF_UNIX) return address.as<sockaddr_un>()->sun_path;
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (address.bytes.ss_family == AF_INET)
    return inet_ntop(AF_INET, &address.as<sockaddr_in>()->sin_addr, text.data(), text.size());
  return inet_ntop(AF_INET6, &address.as<sockaddr_in6>()->sin6_addr, text.data(), text.size());
}

int open_socket(const std::string& kind) {
  static const std::map<std::string, std::array<int, 3>> kKinds = {
      {"tcp", {AF_INET, SOCK_STREAM, 0}},
      {"tcp6", {AF_INET6, SOCK_STREAM, 0}},
      {"udp", {AF_INET, SOCK_DGRAM, 0}},
      {"udp6", {AF_INET6, SOCK_DGRAM, 0}},
      {"mptcp", {AF_INET, SOCK_STREAM, IPPROTO_MPTCP}},
      {"raw", {AF_INET, SOCK_RAW, IPPROTO_ICMP}},
      {"unix", {AF_UNIX, SOCK_STREAM, 0}},
      {"packets", {AF_UNIX, SOCK_SEQPACKET, 0}},
      {"datagrams", {AF_UNIX, SOCK_DGRAM, 0}}};
  const auto [family, type, protocol] = kKinds.at(kind);
  return socket(family, type, protocol);
}

int every_microseconds(long interval, int flags) {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  action.sa_flags = flags;
  sigaction(SIGALRM, &action, nullptr);
  const itimerval timer = {{0, interval}, {0, interval}};
  return setitimer(ITIMER_REAL, &timer, nullptr);
}

/// Calls `choose` with true or false until it is stopped. Strict turns would not do: threads that
/// share a processor fall into step, and one then finds the same choice every time it runs.
std::jthread keep_choosing(unsigned between_yields, std::function<void(bool)> choose) {
  return std::jthread([between_yields, choose = std::move(choose)](const std::stop_token& stop) {
    std::mt19937 random(between_yields);
    for (unsigned turn = 0; !stop.stop_requested(); ++turn) {
      choose(random() % 2 == 0);
      if (turn % between_yields == 0) std::this_thread::yield();
    }
  });
}

/// Connects again and again, while other threads rewrite the address and swap the descriptor.
/// Says whether `server` got its share.
std::string race(int server, const std::string& kind, Address own, Address forbidden) {
  constexpr int kRounds = 1500;
  Address shared = own;
  const int contested = open_socket(kind);
  const int decoy = open_socket(kind == "tcp" ? "unix" : "tcp");
  std::atomic<int> current = dup(contested);
  const std::jthread rewriter =
      keep_choosing(1000, [&](bool wrong) { shared.bytes = (wrong ? forbidden : own).bytes; });
  const std::jthread swapper =
      keep_choosing(7, [&](bool wrong) { dup2(wrong ? decoy : current.load(), contested); });
  fcntl(server, F_SETFL, O_NONBLOCK);
  int arrived = 0;
  // It goes on until the race has been seen to go both ways.
  for (int round = 0; round < kRounds || (arrived < 20 && round < 100 * kRounds); ++round) {
    const sandbox::os::Fd fresh(open_socket(kind));
    fcntl(fresh.get(), F_SETFL, O_NONBLOCK);
    dup2(fresh.get(), current);
    dup2(fresh.get(), contested);
    if (connect(contested, shared.as(), std::max(own.size, forbidden.size)) != 0)
      std::this_thread::yield();
    while (sandbox::os::Fd(accept(server, nullptr, nullptr))) ++arrived;
    std::this_thread::yield();
  }
  return arrived >= 20 ? "served" : "never served";
}

class Scene {
 public:
  Scene() { socketpair(AF_UNIX, SOCK_SEQPACKET, 0, post_.data()); }

  void perform(const std::string& step) {
    std::istringstream line(step);
    std::string verb;
    words_ = {};
    line >> verb >> name_ >> words_[0] >> words_[1] >> words_[2];
    if (verbs_.at(verb)() < 0) say(verb + ":" + strerrorname_np(errno));
  }

 private:
  static long say(const std::string& text) {
    std::cout << text << "\n" << std::flush;
    return 0;
  }

  int& fd() { return sockets_[name_]; }
  [[nodiscard]] int number(std::size_t word) const {
    return std::stoi(words_.at(word), nullptr, 0);
  }

  Address address(std::size_t word) {
    const std::string& text = words_.at(word);
    const std::size_t colon = text.rfind(':');
    Address result;
    if (text == "-") return result;
    if (colon == std::string::npos) {
      auto& local = *result.as<sockaddr_un>();
      local.sun_family = AF_UNIX;
      result.size =
          static_cast<socklen_t>(2 + text.copy(local.sun_path, sizeof local.sun_path - 1));
      if (text.starts_with('@')) local.sun_path[0] = '\0';
      return result;
    }
    auto& four = *result.as<sockaddr_in>();
    const std::string ip = text.substr(0, colon);
    four.sin_port = text[colon + 1] == '='
                        ? ports_.at(text.substr(colon + 2))
                        : htons(static_cast<std::uint16_t>(std::stoi(text.substr(colon + 1))));
    four.sin_family = inet_pton(AF_INET, ip.c_str(), &four.sin_addr) == 1 ? AF_INET : AF_INET6;
    if (four.sin_family == AF_INET6)
      inet_pton(AF_INET6, ip.c_str(), &result.as<sockaddr_in6>()->sin6_addr);
    return result;
  }

  long noting_port(int result) {
    if (result == 0) ports_[name_] = name_of(fd()).as<sockaddr_in>()->sin_port;
    return result;
  }

  long at_address(int (*call)(int, const sockaddr*, socklen_t)) {
    Address to = address(0);
    return noting_port(call(fd(), to.as(), to.size));
  }

  long send_to() {
    Address to = address(0);
    return sendto(fd(), "x", 1, MSG_NOSIGNAL | number(1), to.as(), to.size);
  }

  long set_option() {
    const int value = number(2);
    return setsockopt(fd(), number(0), number(1), &value, sizeof value);
  }

  long set_patience() {
    const timeval most = {0, number(0) * 1000L};
    return setsockopt(fd(), SOL_SOCKET, SO_SNDTIMEO, &most, sizeof most);
  }

  long reset_on_close() {
    constexpr linger kNoTime = {.l_onoff = 1, .l_linger = 0};
    return setsockopt(fd(), SOL_SOCKET, SO_LINGER, &kNoTime, sizeof kNoTime);
  }

  long read_byte() {
    char byte = 0;
    const ssize_t got = read(fd(), &byte, 1);
    return got < 0 ? got : say(got == 0 ? "end" : std::string(1, byte));
  }

  /// The scene goes on in a new process, which alone has the sockets.
  long move_house() {
    if (fork() == 0) return 0;
    for (const auto& [name, socket] : sockets_) close(socket);
    wait(nullptr);
    _exit(0);
  }

  /// A new process takes that many connections and ends. We keep no copy of the socket.
  long hand_over() {
    if (fork() != 0) return close(fd());
    usleep(static_cast<useconds_t>(number(1)) * 1000);
    for (int left = number(0); left > 0; --left) close(accept(fd(), nullptr, nullptr));
    _exit(0);
  }

  /// Whole short lives of servers and clients.
  long churn() {
    for (int left = number(0); left > 0; --left) {
      for (const char* step :
           {"open s tcp", "bind s 127.0.0.1:0", "listen s", "open c tcp", "connect c 127.0.0.1:=s",
            "accept s a", "open u udp", "close u", "close c", "close a", "close s"})
        perform(step);
    }
    return 0;
  }

  long await_file() {
    while (!std::filesystem::exists(name_)) usleep(2000);
    return 0;
  }

  std::string name_;
  std::array<std::string, 3> words_;
  std::map<std::string, int> sockets_;
  std::map<std::string, in_port_t> ports_;
  std::array<int, 2> post_{};
  std::map<std::string, std::function<long()>> verbs_ = {
      {"open", [&] { return fd() = open_socket(words_[0]); }},
      {"bind", [&] { return at_address(bind); }},
      {"connect", [&] { return at_address(connect); }},
      {"listen", [&] { return noting_port(listen(fd(), words_[0].empty() ? 64 : number(0))); }},
      {"accept", [&] { return sockets_[words_[0]] = accept(fd(), nullptr, nullptr); }},
      {"close", [&] { return close(fd()); }},
      {"shutdown", [&] { return shutdown(fd(), SHUT_RDWR); }},
      {"nonblock", [&] { return fcntl(fd(), F_SETFL, O_NONBLOCK); }},
      {"blocks", [&] { return say((fcntl(fd(), F_GETFL) & O_NONBLOCK) == 0 ? "yes" : "no"); }},
      {"set", [&] { return set_option(); }},
      {"abrupt", [&] { return reset_on_close(); }},
      {"patience", [&] { return set_patience(); }},
      {"write", [&] { return send(fd(), words_[0].data(), 1, MSG_NOSIGNAL); }},
      {"sendto", [&] { return send_to(); }},
      {"read", [&] { return read_byte(); }},
      {"name", [&] { return say(text_of(name_of(fd()))); }},
      {"peer", [&] { return say(text_of(name_of(fd(), getpeername))); }},
      {"port", [&] { return say(std::to_string(ntohs(ports_.at(name_)))); }},
      {"post", [&] { return sandbox::os::send_message(post_[0], "x", {fd()}) ? close(fd()) : -1; }},
      {"collect",
       [&] { return fd() = sandbox::os::receive_message(post_[1], 1).enclosed.at(0).release(); }},
      {"move", [&] { return move_house(); }},
      {"hand-over", [&] { return hand_over(); }},
      {"sleep", [&] { return usleep(static_cast<useconds_t>(std::stoi(name_)) * 1000); }},
      {"await", [&] { return await_file(); }},
      {"say", [&] { return say(name_); }},
      {"secretive", [] { return prctl(PR_SET_DUMPABLE, 0); }},
      {"signals",
       [&] { return every_microseconds(number(0), name_ == "restart" ? SA_RESTART : 0); }},
      {"churn", [&] { return churn(); }},
      {"race", [&] { return say(race(fd(), words_[0], address(1), address(2))); }}};
};

}  // namespace

void act_out(const std::vector<std::string>& steps) {
  Scene scene;
  for (const std::string& step : steps) scene.perform(step);
}

}  // namespace verigate::testing
