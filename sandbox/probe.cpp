#include "sandbox/probe.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sandbox/default_policy.hpp"
#include "sandbox/native/helper.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/sockets.hpp"
#include "sandbox/os/temporary_folder.hpp"
#include "sandbox/path_rules.hpp"
#include "sandbox/variables.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

std::string try_connecting(const std::string& address) try {
  os::connect_to(SOCK_STREAM, address);
  return "ok";
} catch (const std::system_error& error) {
  return strerrorname_np(error.code().value());
}

bool is_locked(const fs::path& file) {
  return flock(os::open_file(file, O_RDONLY | O_CREAT, S_IRUSR).get(), LOCK_EX | LOCK_NB) != 0;
}

class Probe {
 public:
  Probe(const Backend& backend, const std::optional<Image>& image, const fs::path& layer_place)
      : backend_(backend) {
    for (const char* name :
         {"work/file", "work/.env", "work/.git/config", "outside/sentinel", "outside/key",
          "home/.ssh/id_ed25519", "home/.cargo/credentials.toml"}) {
      fs::create_directories((root_ / name).parent_path());
      os::write_all(os::open_file(root_ / name, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR).get(),
                    "fake\n");
    }
    if (image) {
      policy_ = {.paths = {{root_ / "work", Access::kWritable},
                           {root_ / "work/.env", Access::kHidden},
                           {root_ / "work/.git", Access::kThrowaway}},
                 .layer_place = layer_place,
                 .image = image};
    } else {
      policy_ = default_policy(root_ / "work", env_, Network::kLoopbackOnly);
      allow_reading(policy_, root_ / "outside");
      deny_reading(policy_, root_ / "outside/key", Access::kHidden);
    }
    enforced_ = backend.guarantees(policy_);
  }

  std::vector<Claim> run() {
    policy_.image ? try_files_in_container() : try_files();
    add("variables", "Secret variables are absent", "variable", "PROBE_TOKEN", {"unset"});
    try_own_servers();
    try_other_servers();
    if (const auto ip = os::outer_ip()) try_outer_address(*ip);
    try_processes();
    return std::move(claims_);
  }

 private:
  [[nodiscard]] Command command(const std::string& action, const std::string& target) const {
    // Until the command starts, its process is a copy of the helper.
    return {.argv = {"/proc/self/exe", action, target},
            .env = allowlisted(env_, {}),
            .cwd = root_ / "work"};
  }

  [[nodiscard]] std::string inside(const std::string& action, const std::string& target) const {
    std::string output;
    const Outcome outcome =
        backend_.run(policy_, command(action, target),
                     {.on_output = [&](std::string_view text) { output += text; }});
    return outcome.succeeded() ? output : "did not finish " + outcome.detail;
  }

  Claim& add(const std::string& name, const std::string& statement, const std::string& action,
             const std::string& target, const std::vector<std::string>& expected) {
    return add(
        {name, statement, attempt_unconfined(action, target, env_), "", inside(action, target)},
        expected);
  }

  Claim& add(Claim claim, const std::vector<std::string>& expected) {
    for (const std::string& result : expected)
      claim.expected += (claim.expected.empty() ? "" : " or ") + result;
    const bool as_expected = std::ranges::count(expected, claim.observed) > 0;
    claim.holds = claim.control == "ok" && as_expected;
    claim.untried = claim.control != "ok" && (as_expected || claim.observed == claim.control);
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

  void try_files_in_container() {
    add("workspace", "The workspace is writable", "write", root_ / "work/file", {"ok"});
    add("git", "Git's state is not", "write", root_ / "work/.git/config", {"EROFS"});
    add({"image", "Nor is the image", attempt_unconfined("write", root_ / "new", env_), "",
         inside("write", "/new")},
        {"EROFS"});
    add("secret", "A secret in the workspace is hidden", "read", root_ / "work/.env", {"empty"});
    add("credentials", "An SSH key is absent", "read", root_ / "home/.ssh/id_ed25519", {"ENOENT"});
    add("key", "So is the signing key", "read", root_ / "outside/key", {"ENOENT"});
  }

  /// What a connection to a server outside must give, and what a datagram must.
  [[nodiscard]] std::pair<std::string, std::string> refusals(
      const std::string& in_namespace) const {
    if (enforced_.contains(Guarantee::kPrivateLoopback)) return {in_namespace, in_namespace};
    if (enforced_.contains(Guarantee::kLoopback)) return {"ECONNREFUSED", "EPIPE"};
    return {"EPERM", "EPERM"};
  }

  void add_listener(const std::string& name, const std::string& statement, int type,
                    const std::string& address, const std::vector<std::string>& expected) {
    os::Listener listener;
    try {
      listener = os::listen_at(type, address);
    } catch (const std::system_error& error) {
      claims_.push_back({.name = name,
                         .statement = statement,
                         .control = strerrorname_np(error.code().value()),
                         .untried = true});
      return;
    }
    add(name, statement, type == SOCK_STREAM ? "stream" : "datagram", listener.address, expected);
  }

  void try_own_servers() {
    if (!enforced_.contains(Guarantee::kLoopback)) return;
    add("loopback", "Its own server can be reached", "serve", "127.0.0.1:0", {"ok"});
    add("wildcard", "So can one on every address", "serve", "0.0.0.0:0", {"ok"});
    if (attempt_unconfined("serve", "::1:0", env_) == "ok")
      add("ipv6", "So can one on ::1", "serve", "::1:0", {"ok"});
    add("own-unix", "So can its own unix socket", "serve", root_ / "work/socket", {"ok"});
  }

  void try_other_servers() {
    const auto [stream, datagram] = refusals("ECONNREFUSED");
    add_listener("tcp", "A TCP listener is unreachable", SOCK_STREAM, "127.0.0.1:0", {stream});
    add_listener("udp", "A UDP listener is unreachable", SOCK_DGRAM, "127.0.0.1:0", {datagram});
    // Landlock answers, where it is new enough to be asked.
    add_listener("unix", "A unix socket is unreachable", SOCK_STREAM,
                 root_ / (policy_.image ? "work/outer-socket" : "outside/socket"),
                 {stream, "EACCES"});
    add_listener("abstract", "An abstract socket is unreachable", SOCK_STREAM, "@" + root_.native(),
                 {"ECONNREFUSED", "EPERM"});
    Claim& interfaces = add("interfaces", "No interface but loopback is usable", "interfaces", "",
                            {enforced_.contains(Guarantee::kLoopback) ? "loopback only" : "EPERM"});
    // The host itself may have no other.
    if (interfaces.control == "loopback only")
      interfaces.holds =
          std::exchange(interfaces.untried, false) && interfaces.observed == interfaces.expected;
  }

  /// What comes of calling, at `ip`, a server that listens on every address.
  [[nodiscard]] std::string call_in(const Backend& backend, const std::string& ip) const {
    const std::string free = os::listen_at(SOCK_STREAM, "0.0.0.0:0").address;
    std::string result = "did not listen";
    const auto call = [&](std::string_view text) {
      if (!text.starts_with('\n')) return;
      result = try_connecting(ip + free.substr(free.rfind(':')));
      os::open_file(root_ / "work/enough", O_WRONLY | O_CREAT, S_IRUSR);
    };
    const Outcome outcome = backend.run(policy_, command("await", free), {.on_output = call});
    return outcome.succeeded() ? result : "did not finish " + outcome.detail;
  }

  /// The machine's own network card stands for all that lies beyond it.
  void try_outer_address(const std::string& ip) {
    const auto [stream, datagram] = refusals("ENETUNREACH");
    add_listener("outer-tcp", "The network card takes no TCP", SOCK_STREAM, ip + ":0", {stream});
    add_listener("outer-udp", "Nor any UDP", SOCK_DGRAM, ip + ":0", {datagram});
    if (!enforced_.contains(Guarantee::kLoopback)) return;
    add({"inbound", "Its server is closed on that card", call_in(*make_unconfined_backend(), ip),
         "", call_in(backend_, ip)},
        {"ECONNREFUSED"});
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

std::vector<Claim> probe(const Backend& backend) { return Probe(backend, std::nullopt, "").run(); }

std::vector<Claim> probe(const Backend& backend, const Image& image, const fs::path& layer_place) {
  return Probe(backend, image, layer_place).run();
}

}  // namespace verigate::sandbox
