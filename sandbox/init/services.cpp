#include "sandbox/init/services.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "sandbox/init/broker/call.hpp"
#include "sandbox/os/cgroups.hpp"

namespace verigate::sandbox::init {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kShortestPause{2};
constexpr milliseconds kLongestPause{25};

/// By the kernel's list. A trial connection would show in the service's log, and might reach the
/// host's server.
bool is_served_inside(std::uint16_t port, const Foundation& foundation) {
  const std::vector<ino_t> listeners = listeners_on(port);
  if (listeners.empty() || foundation.has_own_network()) return !listeners.empty();
  const std::map<ino_t, Descriptor> held = sockets_of_descendants();
  return std::ranges::any_of(listeners, [&](ino_t inode) { return held.contains(inode); });
}

/// Of those that listen or are connected.
std::string tcp_socket_counts() {
  const auto count = [](const char* file, const char* key) {
    return std::to_string(os::number_after(os::read_setting(file), key).value_or(0));
  };
  return count("/proc/self/net/sockstat", "TCP: inuse ")
      .append(" ")
      .append(count("/proc/self/net/sockstat6", "TCP6: inuse "));
}

Program question_for(const ServicePlan& service) {
  Program question = service.program;
  question.argv = service.ready_argv;
  return question;
}

constexpr std::size_t kMostWords = 4096;

/// Adds what has come, up to kMostWords.
void read_some(const os::Fd& pipe, std::string& text) {
  std::array<char, 65536> buffer{};
  const ssize_t got = read(pipe.get(), buffer.data(), buffer.size());
  text.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  text.resize(std::min(text.size(), kMostWords));
}

bool has_writers(const os::Fd& pipe) {
  pollfd hangup = {pipe.get(), 0, 0};
  return poll(&hangup, 1, 0) == 0;
}

/// Whether that status cannot be an answer to SIGTERM, so that the service was ending already.
bool was_ending(int status) {
  return WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == kCannotRun;
}

}  // namespace

bool Services::start() {
  return std::ranges::all_of(plan_.task.services,
                             [&](const ServicePlan& service) { return start_one(service); });
}

bool Services::has_a_double(const ServicePlan& service) {
  if (service.ready_port != 0) return !listeners_on(service.ready_port).empty();
  // Only in the host's network could the host's server give the answer.
  if (service.ready_argv.empty() || plan_.foundation.has_own_network() || plan_.walls.brokered)
    return false;
  const pid_t asker = vigil_.follow(
      starter_.start_aside(question_for(service), os::open_file("/dev/null", O_WRONLY)));
  // Some commands wait until there is a server.
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(3);
  while (!vigil_.status_of(asker) && vigil_.goes_on() && Clock::now() < deadline) vigil_.wait();
  if (!vigil_.status_of(asker)) kill(-asker, SIGKILL);
  return vigil_.status_of(asker) == 0;
}

bool Services::start_one(const ServicePlan& service) {
  const std::size_t number = running_.size();
  if (has_a_double(service)) {
    report({.kind = Report::Kind::kServicePortTaken,
            .detail = service.ready_port == 0 ? "" : std::to_string(service.ready_port),
            .service = number});
    return false;
  }
  if (!vigil_.goes_on()) return false;
  os::Pipe output = os::make_pipe();
  report({.kind = Report::Kind::kServiceStarted, .service = number}, output.read);
  running_.push_back(
      {vigil_.follow(starter_.start_aside(service.program, output.write)), std::move(output.read)});
  since_ = Clock::now();
  last_words_.clear();
  vigil_.wait(milliseconds(0));
  return vigil_.goes_on() && are_running() && await_port(service) && await_success(service);
}

bool Services::wait_for(const ServicePlan& service, milliseconds pause) {
  const auto waited = std::chrono::floor<milliseconds>(Clock::now() - since_);
  if (waited.count() >= service.ready_milliseconds) {
    report({.kind = Report::Kind::kServiceNeverReady,
            .detail = last_words_,
            .service = running_.size() - 1});
    return false;
  }
  vigil_.wait(pause);
  return vigil_.goes_on() && are_running();
}

bool Services::await_port(const ServicePlan& service) {
  // The list of listeners takes milliseconds to read, so mostly we wait for the counts to change.
  constexpr milliseconds kAnyway{100};
  std::string counts;
  Clock::time_point looked;
  while (service.ready_port != 0) {
    const std::string before = std::exchange(counts, tcp_socket_counts());
    if (counts != before || Clock::now() - looked > kAnyway) {
      if (is_served_inside(service.ready_port, plan_.foundation)) break;
      looked = Clock::now();
    }
    if (!wait_for(service, kShortestPause)) return false;
  }
  return true;
}

bool Services::await_success(const ServicePlan& service) {
  if (service.ready_argv.empty()) return true;
  while (true) {
    const os::Pipe output = os::make_pipe();
    os::check(fcntl(output.read.get(), F_SETFL, O_NONBLOCK), "prepare a pipe");
    const pid_t asker = vigil_.follow(starter_.start_aside(question_for(service), output.write));
    std::string words;
    while (!vigil_.status_of(asker)) {
      if (!wait_for(service, kLongestPause)) return false;
      read_some(output.read, words);
    }
    if (vigil_.status_of(asker) == 0) return true;
    // Half a secret could not be redacted.
    last_words_ = words.size() < kMostWords ? words : words.substr(0, words.rfind('\n') + 1);
    constexpr int kShare = 20;
    const auto pause = std::chrono::floor<milliseconds>((Clock::now() - since_) / kShare);
    if (!wait_for(service, std::clamp(pause, kShortestPause, kLongestPause))) return false;
  }
}

bool Services::are_running() {
  for (std::size_t i = 0; i < running_.size(); ++i) {
    if (const auto status = vigil_.status_of(running_[i].process)) report_early_end(i, *status);
  }
  return std::ranges::none_of(running_, &Running::ended_early);
}

void Services::report_early_end(std::size_t number, int status) {
  if (std::exchange(running_[number].ended_early, true)) return;
  report({.kind = Report::Kind::kServiceEnded,
          .value = static_cast<unsigned>(status),
          .service = number});
}

void Services::stop() {
  if (running_.empty() || vigil_.is_over()) return;
  const bool was_asked = vigil_.is_terminating();
  vigil_.terminate();
  // A server may be the child of a shell, which dies at once, and have a session of its own.
  const Clock::time_point deadline = Clock::now() + milliseconds(plan_.task.grace_milliseconds);
  for (vigil_.wait(milliseconds(0));
       !vigil_.is_over() && !vigil_.has_no_children() && Clock::now() < deadline;)
    vigil_.wait(kLongestPause);
  for (std::size_t i = 0; i < running_.size(); ++i) {
    const Running& service = running_[i];
    const std::optional<int> status = vigil_.status_of(service.process);
    if (!was_asked && status && was_ending(*status)) report_early_end(i, *status);
    if (!vigil_.is_over() && !vigil_.has_no_children() && (!status || has_writers(service.output)))
      report({.kind = Report::Kind::kServiceKilled, .service = i});
  }
}

}  // namespace verigate::sandbox::init
