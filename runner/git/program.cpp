#include "runner/git/program.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>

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

/// Empty if the end of it does not come in time.
std::optional<std::string> read_until(int pipe, std::chrono::steady_clock::time_point deadline) {
  std::string text;
  std::array<char, 4096> piece{};
  while (std::chrono::steady_clock::now() < deadline) {
    pollfd wanted = {.fd = pipe, .events = POLLIN};
    if (poll(&wanted, 1, 100) <= 0) continue;
    const auto size = os::check(read(pipe, piece.data(), piece.size()), "read from git");
    if (size == 0) return text;
    text.append(piece.data(), static_cast<std::size_t>(size));
  }
  return std::nullopt;
}

/// Git leaves its helpers running, and an ssh could stay at its prompt on our terminal. SIGTERM
/// lets them remove their locks, and put the terminal back as it was.
void terminate_with_helpers(const std::string& pid) {
  const std::string helpers = os::read_setting(fs::path("/proc") / pid / "task" / pid / "children");
  kill(std::stoi(pid), SIGTERM);
  for (const std::string& helper : os::split(helpers, ' ')) terminate_with_helpers(helper);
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
  const os::Fd errors = memory_file("");
  os::Pipe output = os::make_pipe();
  std::vector fds = {given.get(), output.write.get(), errors.get()};
  if (lock >= 0) fds.push_back(lock);
  const pid_t child = os::spawn(file, line, sandbox::assignments(env), fds, "", session);
  output.write = {};
  auto text = deadline ? read_until(output.read.get(), *deadline) : os::read_all(output.read.get());
  if (!text) terminate_with_helpers(std::to_string(child));
  Answer answer = {.timed_out = !text};
  answer.succeeded = os::wait_for(child) == 0 && text;
  answer.output = std::move(text).value_or("");
  os::check(lseek(errors.get(), 0, SEEK_SET), "rewind a memory file");
  answer.errors = os::read_all(errors.get());
  return answer;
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
