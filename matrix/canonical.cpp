#include "matrix/canonical.hpp"

#include "matrix/values.hpp"

namespace verigate::matrix {
namespace {

/// The length keeps a value from passing for further lines.
std::string line(std::string_view key, std::string_view value) {
  return std::string(key) + " " + std::to_string(value.size()) + " " + std::string(value) + "\n";
}

template <typename Values>
std::string lines(std::string_view key, const Values& values) {
  std::string text;
  for (const std::string& value : values) text += line(key, value);
  return text;
}

std::string lines(std::string_view key, const std::vector<PathSetting>& paths) {
  std::string text;
  for (const PathSetting& path : paths) text += line(key, path.text);
  return text;
}

std::string canonical_form(const Limits& limits) {
  std::string text;
  const auto add = [&](std::string_view key, auto number) {
    text += line(key, std::to_string(number));
  };
  if (limits.output != kDefaultOutputLimit) add("limits.output", limits.output.bytes);
  if (limits.memory) add("limits.memory", limits.memory->bytes);
  if (limits.processes) add("limits.processes", *limits.processes);
  if (limits.open_files) add("limits.open-files", *limits.open_files);
  if (limits.cpu) add("limits.cpu", limits.cpu->count());
  return text;
}

std::string canonical_form(const Network& network) {
  const std::string mode = network.mode ? line("network", name_of(*network.mode)) : "";
  std::string servers;
  for (const Server& server : network.connect) servers += line("network.connect", name_of(server));
  return mode + lines("network.allow", network.allow) + lines("network.deny", network.deny) +
         lines("network.allow-private", network.private_ranges) +
         (network.proxy ? line("network.proxy", *network.proxy) : "") + servers;
}

std::string lines(const std::map<std::string, std::string>& env) {
  std::string text;
  for (const auto& [name, value] : env) text += line("env", name) + line("value", value);
  return text;
}

std::string lines(std::string_view key, const std::vector<Service>& services) {
  std::string text;
  for (const Service& service : services) {
    text += line(key, service.name) + matrix::canonical_form(service.command);
    text += line("cwd", service.cwd) + lines(service.env);
    if (service.ready_port) text += line("ready-port", std::to_string(*service.ready_port));
    if (service.ready_command)
      text += line("ready", matrix::canonical_form(*service.ready_command));
    if (service.non_root) text += line("non-root", "true");
    text += line("ready-timeout", std::to_string(service.ready_timeout.count()));
  }
  return text;
}

std::string canonical_form(const RuleSet& rules) {
  std::string text = rules.shell ? "" : line("shell-text", "false");
  for (const UserRule& rule : rules.own)
    text += line("rule", rule.pattern) + line("decision", name_of(rule.decision));
  for (const auto& [name, decision] : rules.overrides)
    text += line("override", name) + line("decision", name_of(decision));
  for (const Argv& runner : rules.runners) text += line("runner", "") + lines("word", runner);
  return text;
}

}  // namespace

std::string canonical_form(const Command& command) {
  if (const auto* shell = std::get_if<ShellLine>(&command)) return line("shell", shell->text);
  return lines("argument", std::get<Argv>(command));
}

std::string canonical_form(const Check& check) {
  std::string text =
      line(check.is_step ? "step" : "check", check.name) + canonical_form(check.command);
  text += line("cwd", check.cwd) + line("timeout", std::to_string(check.timeout.count()));
  text += lines(check.env) + lines("pass-env", check.pass_env);
  text += canonical_form(check.limits);
  text += lines("readable", check.paths.readable) + lines("writable", check.paths.writable);
  text += lines("deny-write", check.paths.deny_write) + lines("deny-read", check.paths.deny_read);
  text += lines("junit", check.junit) + lines("needs", check.needs);
  text += canonical_form(check.network) + lines("approve", check.approve);
  if (check.allow_zero_tests) text += line("allow-zero-tests", "true");
  if (check.allow_user_namespaces) text += line("allow-user-namespaces", "true");
  if (check.read_only) text += line("workspace", name_of(WorkspaceMode::kReadOnly));
  if (check.non_root) text += line("non-root", "true");
  if (!check.image.empty()) text += line("image", check.image);
  if (check.retries > 0) text += line("retries", std::to_string(check.retries));
  if (check.allow_failure) text += line("allow-failure", "true");
  if (check.min_tests > 0) text += line("min-tests", std::to_string(check.min_tests));
  if (check.fix) text += line("fix", canonical_form(*check.fix));
  return text + lines("inputs", check.inputs) + lines("outputs", check.outputs) +
         lines("uses-service", check.services);
}

std::string canonical_form(const Matrix& matrix, std::string_view folder) {
  std::string text = line("matrix", "1") + line("folder", folder);
  text += line("profile", name_of(matrix.profile)) + line("workspace", name_of(matrix.workspace));
  if (matrix.sandbox != Backend::kAuto) text += line("sandbox", name_of(matrix.sandbox));
  text += lines("ignore", matrix.ignore) + lines("redact", matrix.redact);
  text += lines("output", matrix.outputs) + canonical_form(matrix.rules);
  if (matrix.clean) text += line("clean", "true");
  text += lines("dependency", matrix.dependencies) + lines("service", matrix.services);
  for (const Check& step : matrix.setup) text += canonical_form(step);
  for (const Check& check : matrix.checks) text += canonical_form(check);
  return text;
}

std::map<std::string, std::string> settings_of(const Check& check, const Matrix& matrix) {
  static const std::map<std::string, std::string> kKeysInFile = {{"shell", "run"},
                                                                 {"argument", "run"},
                                                                 {"value", "env"},
                                                                 {"output", "outputs"},
                                                                 {"dependency", "dependencies"},
                                                                 {"check", "name"}};
  Check own = check;
  own.services.clear();
  own.fix.reset();
  Matrix top = matrix;
  top.checks = {own};
  top.setup.clear();
  top.services.clear();
  top.rules = {};  // They decide whether a command starts, and not how it ends.
  std::map<std::string, std::string> settings;
  if (!check.services.empty()) settings["services"] = lines("service", check.services);
  // Read back from the whole form, so that no setting can be forgotten here.
  const std::string form = canonical_form(top, "");
  for (std::size_t start = 0, end = 0; start < form.size(); start = end) {
    const std::size_t size_at = form.find(' ', start) + 1;
    const std::size_t value_at = form.find(' ', size_at) + 1;
    end = value_at + std::stoul(form.substr(size_at, value_at - size_at)) + 1;
    const std::string key = form.substr(start, size_at - 1 - start);
    settings[kKeysInFile.contains(key) ? kKeysInFile.at(key) : key] +=
        form.substr(start, end - start);
  }
  return settings;
}

}  // namespace verigate::matrix
