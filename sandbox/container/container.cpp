#include "sandbox/container/container.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "sandbox/init/protocol.hpp"
#include "sandbox/native/embedded.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/sockets.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStages = "containers";
constexpr const char* kShown = "shown";
/// The container's name and, on the next line, the engine's program.
constexpr const char* kNote = "container";

constexpr mode_t kOpenToAll = 0755;

std::vector<fs::path> places_for_stage(const fs::path& layer_place) {
  if (layer_place.empty()) return {"/tmp", "/var/tmp"};
  std::error_code told_later;
  fs::create_directories(layer_place.parent_path(), told_later);
  for (const fs::path& folder : {layer_place, layer_place / kStages})
    mkdir(folder.c_str(), S_IRWXU);
  return {layer_place / kStages, "/tmp", "/var/tmp"};
}

void write_file(const fs::path& path, std::string_view bytes, mode_t mode) {
  const os::Fd file = os::open_file(path, O_WRONLY | O_CREAT | O_EXCL, mode);
  os::write_all(file.get(), bytes);
  os::check(fchmod(file.get(), mode), "create", path.native());
}

/// Says why the container may still be there, if it may.
std::optional<std::string> remove_by_force(const Engine& engine, const std::string& name) try {
  EngineCall(engine, {"rm", "--force", "--volumes", name}).succeeds();
  // That fails if the container has gone, and returns early if it is going.
  const auto deadline = std::chrono::steady_clock::now() + EngineCall::kPatience / 4;
  while (std::chrono::steady_clock::now() < deadline) {
    EngineCall list(engine, {"ps", "--all", "--quiet", "--filter", "name=" + name});
    if (!list.succeeds()) return list.complaint();
    if (list.output().empty()) return std::nullopt;
    constexpr useconds_t kPause = 100'000;
    usleep(kPause);
  }
  return "the engine did not remove it";
} catch (const EngineError& error) {
  return error.what();
}

std::string may_be_left(const Engine& engine, const std::string& name, const std::string& why) {
  return "a container may be left (" + why + "); remove it with '" +
         engine.program.filename().native() + " rm --force " + name + "'";
}

}  // namespace

std::vector<std::string> remove_abandoned_containers(const fs::path& layer_place,
                                                     const Environment& engine_env) {
  std::vector<std::string> left;
  os::remove_abandoned(layer_place / kStages, [&](const fs::path& stage) {
    const std::string note = os::read_setting(stage / kNote);
    const std::size_t end = note.find('\n');
    if (end == std::string::npos) return;
    const std::string name = note.substr(0, end);
    const Engine engine = {note.substr(end + 1), engine_env};
    if (const auto why = remove_by_force(engine, name))
      left.push_back(may_be_left(engine, name, *why));
  });
  return left;
}

Container::Container(const Policy& policy)
    : engine_(policy.image.value().engine), stage_(places_for_stage(policy.layer_place)) {
  std::random_device random;
  name_.append("verigate-")
      .append(std::to_string(random()))
      .append("-")
      .append(std::to_string(random()));
  const fs::path shown = stage_.path() / kShown;
  os::check(mkdir(shown.c_str(), kOpenToAll) | chmod(shown.c_str(), kOpenToAll), "create",
            shown.native());
  write_file(shown / "init", std::string(helper_bytes()), kOpenToAll);
}

Container::~Container() { finish(); }

Bind Container::stage() const { return {stage_.path() / kShown, init::kStageInContainer}; }

int Container::start(std::vector<std::string> words, User user, const Observer& observer) {
  // By a descriptor, since a socket's path must be short. The stage keeps other users away.
  const os::Fd shown = os::open_file(stage_.path() / kShown, O_PATH);
  const std::string socket = shown.proc_path() + "/" + init::kControlSocket;
  const os::Listener listener = os::listen_at(SOCK_SEQPACKET, socket);
  os::check(chmod(socket.c_str(), DEFFILEMODE), "open the control socket");
  write_file(stage_.path() / kNote, name_ + "\n" + engine_.program.native(), S_IRUSR);

  // Where memory runs out, podman leaves a file in its working folder.
  EngineCall& run = run_.emplace(engine_, std::move(words), stage_.path());
  // A rootless podman may first copy the whole image, to change its owners.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(15);
  constexpr int kTickMs = 100;
  for (pollfd call = {listener.fd.get(), POLLIN, 0}; poll(&call, 1, kTickMs) <= 0;) {
    if (run.has_ended() || observer.cancelled() || std::chrono::steady_clock::now() > deadline)
      throw EngineError("the container did not start: " + run.complaint());
    observer.on_idle();
  }
  control_ =
      os::Fd(os::check(accept4(listener.fd.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
  unlink(socket.c_str());
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(control_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != user.id)
    throw EngineError("the container runs as user " + std::to_string(peer.uid) +
                      ", so its files would not belong to user " + std::to_string(user.id));
  return control_.get();
}

std::optional<std::string> Container::finish() {
  if (!run_) return std::nullopt;
  const bool has_called = static_cast<bool>(std::exchange(control_, {}));
  // With --rm, the program waits for the removal. A helper that finds no socket ends at once.
  const bool ended_well =
      run_->succeeds(has_called ? EngineCall::kPatience : EngineCall::kPatience / 12);
  const std::string complaint = run_->complaint();
  run_.reset();
  if (ended_well) return std::nullopt;
  const auto why = remove_by_force(engine_, name_);
  return why ? complaint + "; " + may_be_left(engine_, name_, *why) : complaint;
}

}  // namespace verigate::sandbox
