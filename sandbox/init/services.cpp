#include "sandbox/init/services.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "sandbox/init/broker/call.hpp"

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

/// Adds what has come, and keeps only the end.
void read_some(const os::Fd& pipe, std::string& text) {
  constexpr std::size_t kKept = 2048;
  std::array<char, 65536> buffer{};
  const ssize_t got = read(pipe.get(), buffer.data(), buffer.size());
  text.append(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  if (text.size() <= kKept) return;
  // Whole lines only: half a secret could not be redacted.
  text.erase(0, std::min(text.find('\n', text.size() - kKept), text.size() - 1) + 1);
}

}  // namespace

bool Services::start() {
  return std::ranges::all_of(plan_.task.services,
                             [&](const ServicePlan& service) { return start_one(service); });
}

bool Services::start_one(const ServicePlan& service) {
  const std::size_t number = running_.size();
  if (service.ready_port != 0 && !listeners_on(service.ready_port).empty()) {
    report({.kind = Report::Kind::kServicePortTaken,
            .detail = std::to_string(service.ready_port),
            .service = number});
    return false;
  }
  const os::Pipe output = os::make_pipe();
  report({.kind = Report::Kind::kServiceStarted, .service = number}, output.read);
  running_.push_back({vigil_.follow(starter_.start_aside(service.program, output.write))});
  since_ = Clock::now();
  last_words_.clear();
  return await_port(service) && await_success(service);
}

bool Services::wait_for(const ServicePlan& service) {
  const auto waited = std::chrono::floor<milliseconds>(Clock::now() - since_);
  if (waited.count() >= service.ready_milliseconds) {
    report({.kind = Report::Kind::kServiceNeverReady,
            .detail = last_words_,
            .service = running_.size() - 1});
    return false;
  }
  constexpr int kShare = 20;
  vigil_.wait(std::clamp(waited / kShare, kShortestPause, kLongestPause));
  return vigil_.goes_on() && are_running();
}

bool Services::await_port(const ServicePlan& service) {
  while (service.ready_port != 0 && !is_served_inside(service.ready_port, plan_.foundation)) {
    if (!wait_for(service)) return false;
  }
  return true;
}

bool Services::await_success(const ServicePlan& service) {
  if (service.ready_argv.empty()) return true;
  Program question = service.program;
  question.argv = service.ready_argv;
  while (true) {
    const os::Pipe output = os::make_pipe();
    os::check(fcntl(output.read.get(), F_SETFL, O_NONBLOCK), "prepare a pipe");
    const pid_t asker = vigil_.follow(starter_.start_aside(question, output.write));
    std::string words;
    while (!vigil_.status_of(asker)) {
      if (!wait_for(service)) return false;
      read_some(output.read, words);
    }
    if (vigil_.status_of(asker) == 0) return true;
    last_words_ = words;
    if (!wait_for(service)) return false;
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
  // A server may be the child of a shell, which dies at once.
  const auto lingers = [&](const Running& service) {
    return !vigil_.status_of(service.process) || kill(-service.process, 0) == 0;
  };
  const Clock::time_point deadline = Clock::now() + milliseconds(plan_.task.grace_milliseconds);
  while (!vigil_.is_over() && Clock::now() < deadline && std::ranges::any_of(running_, lingers))
    vigil_.wait(kLongestPause);
  for (std::size_t i = 0; i < running_.size(); ++i) {
    const int status = vigil_.status_of(running_[i].process).value_or(0);
    // We have sent no SIGKILL, so it was dying before the command ended.
    if (!was_asked && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
      report_early_end(i, status);
    if (!vigil_.is_over() && lingers(running_[i]))
      report({.kind = Report::Kind::kServiceKilled, .service = i});
  }
}

}  // namespace verigate::sandbox::init
