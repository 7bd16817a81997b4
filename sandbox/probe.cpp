#include "sandbox/probe.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

#include "sandbox/default_policy.hpp"
#include "sandbox/native/helper.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/temporary_folder.hpp"
#include "sandbox/path_rules.hpp"
#include "sandbox/variables.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

struct Listener {
  os::Fd fd;
  std::string address;
};

template <typename Address>
os::Fd listen_at(int type, Address& address, socklen_t size) {
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  os::Fd fd(os::check(socket(generic->sa_family, type | SOCK_CLOEXEC, 0), "open a socket"));
  os::check(bind(fd.get(), generic, size) | getsockname(fd.get(), generic, &size), "bind a socket");
  if (type == SOCK_STREAM) os::check(listen(fd.get(), SOMAXCONN), "listen");
  return fd;
}

Listener listen_on_loopback(int type) {
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  os::Fd fd = listen_at(type, address, sizeof address);
  return {std::move(fd), std::to_string(ntohs(address.sin_port))};
}

Listener listen_on_unix(const std::string& name) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  const std::size_t size =
      offsetof(sockaddr_un, sun_path) + name.copy(address.sun_path, sizeof address.sun_path - 1);
  if (name.starts_with('@')) address.sun_path[0] = '\0';
  return {listen_at(SOCK_STREAM, address, static_cast<socklen_t>(size)), name};
}

bool is_locked(const fs::path& file) {
  return flock(os::open_file(file, O_RDONLY | O_CREAT, S_IRUSR).get(), LOCK_EX | LOCK_NB) != 0;
}

class Probe {
 public:
  explicit Probe(const Backend& backend) : backend_(backend) {
    for (const char* name : {"work/file", "outside/sentinel", "outside/key", "home/.ssh/id_ed25519",
                             "home/.cargo/credentials.toml"}) {
      fs::create_directories((root_ / name).parent_path());
      os::write_all(os::open_file(root_ / name, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR).get(),
                    "fake\n");
    }
    policy_ = default_policy(root_ / "work", env_, Network::kLoopbackOnly);
    allow_reading(policy_, root_ / "outside");
    deny_reading(policy_, root_ / "outside/key", Access::kHidden);
    enforced_ = backend.guarantees(policy_);
  }

  std::vector<Claim> run() {
    try_files();
    add("variables", "Secret variables are absent", "variable", "PROBE_TOKEN", {"unset"});
    try_network();
    try_processes();
    return std::move(claims_);
  }

 private:
  [[nodiscard]] std::string inside(const std::string& action, const std::string& target) const {
    std::string output;
    // Until the command starts, its process is a copy of the helper.
    const Command command = {.argv = {"/proc/self/exe", action, target},
                             .env = allowlisted(env_, {}),
                             .cwd = root_ / "work"};
    const Outcome outcome = backend_.run(
        policy_, command, {.on_output = [&](std::string_view text) { output += text; }});
    return outcome.succeeded() ? output : "did not finish " + outcome.detail;
  }

  Claim& add(const std::string& name, const std::string& statement, const std::string& action,
             const std::string& target, const std::vector<std::string>& expected) {
    Claim claim = {name, statement, attempt_unconfined(action, target, env_), "",
                   inside(action, target)};
    for (const std::string& result : expected)
      claim.expected += (claim.expected.empty() ? "" : " or ") + result;
    claim.holds = claim.control == "ok" && std::ranges::count(expected, claim.observed) > 0;
    return claims_.emplace_back(claim);
  }

  void try_files() {
    const bool mounts = enforced_.contains(Guarantee::kNestedRules);
    add("workspace", "The workspace is writable", "write", root_ / "work/file", {"ok"});
    add("read-outside", "A file outside can be read", "read", root_ / "outside/sentinel", {"ok"});
    add("write-outside", "It cannot be written", "write", root_ / "outside/sentinel",
        {mounts ? "EROFS" : "EACCES"});
    add("credentials", "An SSH key is hidden", "read", root_ / "home/.ssh/id_ed25519",
        {mounts ? "ENOENT" : "EACCES"});
    add("toolchain-credentials", "So is a token in a toolchain", "read",
        root_ / "home/.cargo/credentials.toml", {mounts ? "empty" : "EACCES"});
    add("key", "The signing key is hidden", "read", root_ / "outside/key",
        {mounts ? "empty" : "EACCES"});
  }

  void try_network() {
    const bool own = enforced_.contains(Guarantee::kPrivateLoopback);
    const std::string refused = own ? "ECONNREFUSED" : "EPERM";
    add("tcp", "A TCP listener is unreachable", "tcp", listen_on_loopback(SOCK_STREAM).address,
        {refused});
    add("udp", "A UDP listener is unreachable", "udp", listen_on_loopback(SOCK_DGRAM).address,
        {refused});
    // Landlock answers EACCES, where it is new enough to be asked.
    add("unix", "A unix socket is unreachable", "unix",
        listen_on_unix(root_ / "outside/socket").address, {refused, "EACCES"});
    add("abstract", "An abstract socket is unreachable", "unix",
        listen_on_unix("@" + root_.native()).address, {refused});
    Claim& interfaces = add("interfaces", "No interface but loopback is usable", "interfaces", "",
                            {own ? "loopback only" : "EPERM"});
    // The host itself may have no other.
    if (interfaces.control == "loopback only")
      interfaces.holds = interfaces.observed == interfaces.expected;
  }

  void try_processes() {
    const fs::path free = root_ / "work/free";
    const fs::path confined = root_ / "work/confined";
    const bool survives = attempt_unconfined("daemon", free, env_) == "ok" && is_locked(free);
    add("processes", "Other processes' environment is hidden", "read",
        "/proc/" + os::read_setting(free) + "/environ",
        {enforced_.contains(Guarantee::kPrivateProcesses) ? "ENOENT" : "EACCES"});
    std::string fate = inside("daemon", confined);
    if (fate == "ok") fate = is_locked(confined) ? "alive" : "dead";
    claims_.push_back({"daemon", "A daemonised child is dead", survives ? "ok" : "did not start",
                       "dead", fate, survives && fate == "dead"});
  }

  const Backend& backend_;
  os::TemporaryFolder scratch_{{"/tmp", "/var/tmp"}};
  fs::path root_ = scratch_.path();
  Environment env_ = {{"HOME", root_ / "home"}, {"PROBE_TOKEN", "fake"}};
  Policy policy_;
  std::set<Guarantee> enforced_;
  std::vector<Claim> claims_;
};

}  // namespace

std::vector<Claim> probe(const Backend& backend) { return Probe(backend).run(); }

}  // namespace verigate::sandbox
