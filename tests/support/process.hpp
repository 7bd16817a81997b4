#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <ostream>
#include <string>

#include "sandbox/environment.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::testing {

struct Ran {
  int status = -1;  ///< As a shell reports it.
  std::string out;
  std::string err;

  [[nodiscard]] std::string text() const { return out + err; }
};

std::ostream& operator<<(std::ostream& stream, const Ran& ran);

struct Launch {
  std::filesystem::path cwd = "/";
  sandbox::Environment env = {{"PATH", "/usr/local/bin:/usr/bin:/bin"}};
  std::optional<uid_t> user;
};

/// A bash script that stops at its first failing command. It is killed if it is not waited for.
class Process {
 public:
  Process(const std::string& script, const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  [[nodiscard]] std::string output_so_far() const;
  Ran wait();

 private:
  sandbox::os::Fd out_;
  sandbox::os::Fd err_;
  pid_t pid_ = 0;
};

Ran shell(const std::string& script, const Launch& launch = {});

/// Polls. The limit only keeps a broken test from hanging.
bool eventually(const std::function<bool()>& condition);

}  // namespace verigate::testing
