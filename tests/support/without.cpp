// Runs a command on a simulated host that lacks some system calls:
//   without CALL[:FIRST][=ERROR][,...] COMMAND...
// With FIRST, a number, only calls with that first argument are refused. "userns" stands for
// creating a user namespace. It and "mount" fail with EPERM and others with ENOSYS, unless ERROR
// names another. "listener" takes the one seccomp listener that a process can have.

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <sstream>
#include <string>

#include <seccomp.h>

namespace {

/// Removes and returns what follows `mark`, if that is there.
std::string cut(std::string& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string::npos) return "";
  std::string rest = text.substr(at + 1);
  text.resize(at);
  return rest;
}

/// Zero if it succeeds.
int refuse(void* filter, std::string name) {
  if (name == "listener") return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(acct), 0);
  const std::string error = cut(name, '=');
  const std::string first = cut(name, ':');
  const std::map<std::string, unsigned> errors = {
      {"", name == "mount" || name == "userns" ? EPERM : ENOSYS},
      {"ENOSYS", ENOSYS},
      {"EPERM", EPERM},
      {"EINVAL", EINVAL}};
  const std::uint32_t action = SCMP_ACT_ERRNO(errors.at(error));
  if (name == "userns") {
    const scmp_arg_cmp flag = {0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER};
    return seccomp_rule_add_array(filter, action, SCMP_SYS(clone), 1, &flag) +
           seccomp_rule_add_array(filter, action, SCMP_SYS(unshare), 1, &flag);
  }
  const scmp_arg_cmp test = {0, SCMP_CMP_EQ, first.empty() ? 0 : std::stoull(first), 0};
  return seccomp_rule_add_array(filter, action, seccomp_syscall_resolve_name(name.c_str()),
                                first.empty() ? 0 : 1, &test);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  void* const filter = seccomp_init(SCMP_ACT_ALLOW);
  std::istringstream names(argv[1]);
  int failures = 0;
  for (std::string name; std::getline(names, name, ',');) failures += refuse(filter, name);
  if (failures != 0 || seccomp_load(filter) != 0) return 2;
  fcntl(seccomp_notify_fd(filter), F_SETFD, 0);
  execvp(argv[2], argv + 2);
  return 127;
}
