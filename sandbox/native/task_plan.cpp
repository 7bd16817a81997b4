#include "sandbox/native/task_plan.hpp"

#include <sys/ioctl.h>

#include "sandbox/native/doors.hpp"
#include "sandbox/path_rules.hpp"
#include "sandbox/proxy/proxy.hpp"

namespace verigate::sandbox {
namespace {

using std::chrono::milliseconds;

/// For a Command or a Service.
init::Program program_for(const auto& source, Environment env, const init::Walls& walls) {
  const bool stands_in = source.non_root && walls.stand_in != init::StandIn::kNone;
  for (const char* name : {"USER", "LOGNAME"}) {
    if (stands_in && value_of(env, name) == "root") env[name] = "nobody";
  }
  return {source.argv, assignments(env), source.cwd, stands_in};
}

init::ServicePlan plan_service(const Service& service, const Environment& shared,
                               const init::Walls& walls) {
  Environment env = service.env;
  env.insert(shared.begin(), shared.end());
  return {program_for(service, std::move(env), walls), service.ready_port, service.ready_argv,
          service.ready_timeout.count()};
}

}  // namespace

init::LimitPlan plan_limits(const Limits& limits) {
  return {
      .memory_bytes = limits.memory_bytes.value_or(0),
      .processes = limits.processes.value_or(kDefaultProcesses),
      .open_files = limits.open_files.value_or(0),
      .cpu_milliseconds = static_cast<std::uint64_t>(limits.cpu.value_or(milliseconds(0)).count()),
      // Joining one waits on the kernel for longer than the rest of the set-up takes.
      .try_cgroups = limits.memory_bytes || limits.processes};
}

void plan_stand_in(const Policy& policy, init::StandIn method, init::LaunchPlan& plan) {
  plan.walls.stand_in = method;
  if (method != init::StandIn::kSwitched) return;
  plan.foundation.capabilities |= init::kAsOwner;
  const Rules rules = rules_of(policy);
  for (const auto& [path, rule] : rules) {
    const PathRule* outer = enclosing(rules, path);
    if (rule.access == Access::kWritable && (outer == nullptr || outer->access != rule.access))
      plan.walls.handed_back.push_back(path);
  }
}

void plan_task(const Policy& policy, const Command& command, init::LaunchPlan& plan) {
  Environment env = command.env;
  if (policy.network == Network::kFiltered) {
    announce_proxy(env);
    plan.walls.proxy_port = kProxyPort;
  }
  if (plan.foundation.method != init::Method::kNone)
    plan.walls.doors = plan_doors(policy, plan.foundation.has_own_network());
  plan.walls.sockets.assign(policy.sockets.begin(), policy.sockets.end());
  init::LimitPlan& limits = plan.foundation.limits;
  limits.with_services = limits.try_cgroups && !command.services.empty();

  init::Task& task = plan.task;
  task = {.command = program_for(command, env, plan.walls),
          .grace_milliseconds = command.grace.count(),
          .terminal = command.output == Output::kTerminal,
          .keep_input = command.input && command.output != Output::kTerminal,
          .watched = {command.watched.begin(), command.watched.end()}};
  for (const Service& service : command.services)
    task.services.push_back(plan_service(service, env, plan.walls));
  if (winsize size{}; task.terminal && ioctl(command.input.value_or(-1), TIOCGWINSZ, &size) == 0) {
    task.rows = size.ws_row;
    task.columns = size.ws_col;
  }
}

}  // namespace verigate::sandbox
