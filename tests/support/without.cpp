// Runs a command on a simulated host that lacks some system calls:
//   without CALL[,CALL...] COMMAND...
// "userns" stands for creating a user namespace. It and "mount" fail with EPERM, others with
// ENOSYS. "listener" takes the one seccomp listener that a process can have.

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>
#include <string>

#include <seccomp.h>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  void* const filter = seccomp_init(SCMP_ACT_ALLOW);
  std::istringstream names(argv[1]);
  int failures = 0;
  for (std::string name; std::getline(names, name, ',');) {
    if (name == "listener") {
      failures += seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(acct), 0);
      continue;
    }
    if (name != "userns") {
      const unsigned error = name == "mount" ? EPERM : ENOSYS;
      failures += seccomp_rule_add(filter, SCMP_ACT_ERRNO(error),
                                   seccomp_syscall_resolve_name(name.c_str()), 0);
      continue;
    }
    const scmp_arg_cmp flag = {0, SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER};
    for (const int call : {SCMP_SYS(clone), SCMP_SYS(unshare)})
      failures += seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(EPERM), call, 1, &flag);
  }
  if (failures != 0 || seccomp_load(filter) != 0) return 2;
  fcntl(seccomp_notify_fd(filter), F_SETFD, 0);
  execvp(argv[2], argv + 2);
  return 127;
}
