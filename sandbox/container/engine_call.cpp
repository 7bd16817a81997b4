#include "sandbox/container/engine_call.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "sandbox/os/spawn.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox {
namespace {

/// Unlike a pipe, it needs no reader, and a daemon that inherits it holds nobody up.
os::Fd memory_file() {
  return os::Fd(os::check(memfd_create("engine", MFD_CLOEXEC), "create a memory file"));
}

std::string text_of(const os::Fd& file) {
  constexpr std::size_t kMostBytes = std::size_t{4} << 20U;
  return os::read_all(os::open_file(file.proc_path(), O_RDONLY).get(), kMostBytes);
}

}  // namespace

EngineCall::EngineCall(const Engine& engine, std::vector<std::string> words,
                       const std::string& cwd) try
    : title_("'" + engine.program.filename().native() + " " + words.at(0) + "'"),
      output_(memory_file()),
      errors_(memory_file()) {
  words.insert(words.begin(), engine.program);
  process_ =
      os::spawn(engine.program, std::move(words), assignments(engine.env),
                {os::open_file("/dev/null", O_RDONLY).get(), output_.get(), errors_.get()}, cwd);
} catch (const std::system_error& error) {
  throw EngineError(error.what());
}

EngineCall::~EngineCall() {
  if (has_ended()) return;
  kill(-process_, SIGKILL);  // It leads a session of its own.
  os::wait_for(process_);
}

bool EngineCall::has_ended() {
  int status = -1;
  if (!status_ && waitpid(process_, &status, WNOHANG) != 0) status_ = status;
  return status_.has_value();
}

bool EngineCall::succeeds(std::chrono::milliseconds patience,
                          const std::function<bool()>& cancelled) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!has_ended() && !cancelled() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return status_ == 0;
}

std::string EngineCall::output() const { return text_of(output_); }

std::string EngineCall::complaint() const {
  if (!status_) return title_ + " did not answer in time";
  std::vector<std::string> lines = os::split(text_of(errors_), '\n');
  std::erase_if(lines,
                [](const std::string& line) { return line.find(" --help'") != std::string::npos; });
  std::string text =
      title_ + (WIFEXITED(*status_) ? " ended with " + std::to_string(WEXITSTATUS(*status_))
                                    : " was killed");
  constexpr std::size_t kLines = 2;
  for (std::size_t i = lines.size() - std::min(lines.size(), kLines); i < lines.size(); ++i)
    text.append(": ").append(lines[i]);
  return text;
}

}  // namespace verigate::sandbox
