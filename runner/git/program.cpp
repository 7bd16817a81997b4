#include "runner/git/program.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <thread>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner::git {
namespace {

os::Fd memory_file(std::string_view bytes) {
  os::Fd file(os::check(memfd_create("git", MFD_CLOEXEC), "create a memory file"));
  os::write_all(file.get(), bytes);
  os::check(lseek(file.get(), 0, SEEK_SET), "rewind a memory file");
  return file;
}

std::string content_of(const os::Fd& file) {
  os::check(lseek(file.get(), 0, SEEK_SET), "rewind a memory file");
  return os::read_all(file.get());
}

/// It leaves the child to be waited for.
bool ends_before(pid_t child, std::chrono::steady_clock::time_point deadline) {
  siginfo_t state{};
  while (waitid(P_PID, static_cast<id_t>(child), &state, WEXITED | WNOHANG | WNOWAIT) == 0 &&
         state.si_pid == 0) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

/// Git leaves its helpers running, and an ssh could stay at its prompt on our terminal.
void terminate_with_helpers(const std::string& pid) {
  const std::string helpers = os::read_setting(fs::path("/proc") / pid / "task" / pid / "children");
  kill(std::stoi(pid), SIGTERM);
  for (const std::string& helper : os::split(helpers, ' ')) terminate_with_helpers(helper);
}

/// SIGTERM lets git remove its locks.
void stop_git(pid_t child) {
  terminate_with_helpers(std::to_string(child));
  if (!ends_before(child, std::chrono::steady_clock::now() + std::chrono::seconds(2)))
    kill(child, SIGKILL);
}

}  // namespace

std::optional<std::string> Answer::line() const {
  if (!succeeded) return std::nullopt;
  return output.substr(0, output.find('\n'));
}

const std::string& Answer::or_throw() const {
  if (succeeded) return output;
  std::vector<std::string> lines = os::split(errors, '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("warning:"); });
  throw std::runtime_error(lines.empty() ? "git failed, or was killed"
                                         : "git says: " + lines.front());
}

Answer Program::run(const std::vector<std::string>& words, std::string_view input) const {
  std::vector<std::string> line = {
      "git", "-C", folder, "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"};
  for (const std::string& setting : settings) line.insert(line.end(), {"-c", setting});
  line.insert(line.end(), words.begin(), words.end());
  const os::Fd given = memory_file(input);
  // A pipe would stay open while any helper of git's lives on, as a shared SSH connection does.
  const os::Fd output = memory_file("");
  const os::Fd errors = memory_file("");
  std::vector fds = {given.get(), output.get(), errors.get()};
  if (lock >= 0) fds.push_back(lock);
  const pid_t child = os::spawn(file, line, sandbox::assignments(env), fds, "", session);
  const bool timed_out = deadline && !ends_before(child, *deadline);
  if (timed_out) stop_git(child);
  const bool succeeded = os::wait_for(child) == 0;
  return {succeeded, content_of(output), content_of(errors), timed_out};
}

std::string Program::ask(const std::vector<std::string>& words, std::string_view input) const {
  return run(words, input).or_throw();
}

std::string Program::ask_line(const std::vector<std::string>& words) const {
  const std::string output = ask(words);
  return output.substr(0, output.find('\n'));
}

Program program_in(const Location& location, const Environment& host) {
  const auto file = sandbox::find_program("git", host, location.root);
  if (!file) throw Failure(ExitCode::kRefused, "git is not on PATH", "Install git.");
  return {*file, location.root, environment_for(location, host)};
}

Environment environment_for(const Location& location, const Environment& host) {
  Environment env = host;
  std::erase_if(env, [](const auto& variable) {
    const std::string& name = variable.first;
    return name != "HOME" && name != "XDG_CONFIG_HOME" && !name.starts_with("GIT_CONFIG_");
  });
  // Naming the git directory also spares us the test for ownership.
  env.insert({{"GIT_DIR", location.git_dir},
              {"GIT_INDEX_FILE", location.index_file},
              {"GIT_OPTIONAL_LOCKS", "0"},
              {"GIT_NO_REPLACE_OBJECTS", "1"},
              {"GIT_NO_LAZY_FETCH", "1"},
              {"GIT_ALLOW_PROTOCOL", "none"}});
  if (location.root != location.git_dir) env["GIT_WORK_TREE"] = location.root;
  return env;
}

}  // namespace verigate::runner::git
