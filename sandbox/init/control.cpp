#include <unistd.h>

#include <stdexcept>

#include "sandbox/init/steps.hpp"
#include "sandbox/os/message.hpp"

namespace verigate::sandbox::init {

void report(const Report& message, const os::Fd& enclosed) {
  // A supervisor that has gone is noticed by the hang-up.
  os::send_message(kControlFd, encode(message),
                   enclosed ? std::vector{enclosed.get()} : std::vector<int>());
}

void report(Limit exceeded) {
  report({.kind = Report::Kind::kOverLimit, .value = static_cast<std::uint64_t>(exceeded)});
}

LaunchPlan receive_plan() {
  const os::Message message = os::receive_message(kControlFd, 1);
  if (!message.bytes.starts_with(kPlan) || message.enclosed.empty())
    throw std::runtime_error("no plan came");
  LaunchPlan plan = decode_plan(os::read_all(message.enclosed[0].get()));
  if (plan.extent != Extent::kWhole) return plan;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    os::check(dup2(message.enclosed.at(static_cast<std::size_t>(fd) + 1).get(), fd),
              "take over a stream");
  return plan;
}

}  // namespace verigate::sandbox::init
