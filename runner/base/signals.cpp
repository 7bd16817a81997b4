#include "runner/base/signals.hpp"

#include <atomic>
#include <csignal>

namespace verigate::runner {
namespace {

std::atomic<int> first_signal;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

void note(int signal) {
  int none = 0;
  first_signal.compare_exchange_strong(none, signal);
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = note;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup a hangup stays ignored. SIGINT does not: shells ignore it for any background job.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

int stop_signal() { return first_signal.load(); }

void throw_if_interrupted() {
  if (stop_signal() != 0) throw Interrupted();
}

}  // namespace verigate::runner
