#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "runner/base/files.hpp"
#include "runner/commands/hooks/hooks.hpp"
#include "runner/fingerprint/snapshot.hpp"
#include "sandbox/os/spawn.hpp"
#include "sandbox/os/temporary_folder.hpp"

namespace verigate::runner {
namespace {

/// Unlike os::spawn(), it leaves the program our terminal, since a hook may ask questions. A shell
/// starts it, as git would a script with no `#!`.
int run_program(const fs::path& file, const HookCall& call, const std::optional<std::string>& input,
                const Environment& env) {
  std::vector<std::string> words = {"sh", "-c", R"("$0" "$@")", file};
  words.insert(words.end(), call.arguments.begin(), call.arguments.end());
  std::vector<std::string> variables = sandbox::assignments(env);
  if (input) {
    const os::Fd copy(os::check(memfd_create("refs", MFD_CLOEXEC), "create a memory file"));
    os::write_all(copy.get(), *input);
    os::check(lseek(copy.get(), 0, SEEK_SET), "rewind a memory file");
    os::check(dup2(copy.get(), STDIN_FILENO), "pass on the list of refs");
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t ignored;
  sigemptyset(&ignored);
  for (const int signal : {SIGPIPE, SIGXFSZ}) sigaddset(&ignored, signal);
  posix_spawnattr_setsigdefault(&attributes, &ignored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawn(&child, "/bin/sh", nullptr, &attributes,
                                os::exec_array(words).data(), os::exec_array(variables).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "start " + file.native());
  const int status = os::wait_for(child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

/// The same file under another name, or a symlink with the same text.
void duplicate(const fs::path& from, const fs::path& to) {
  if (link(from.c_str(), to.c_str()) != 0) fs::copy(from, to, fs::copy_options::copy_symlinks);
}

}  // namespace

// Hooks often go by their own name, and find their parts from their own folder. So it is started
// under that name, in a twin of that folder at the same depth.
int run_kept_hook(const HookCall& call, const std::optional<std::string>& input,
                  const Environment& env) {
  constexpr std::size_t kMostEntries = 2000;
  if (!call.folder) return 0;
  const fs::path hooks = fs::canonical(*call.folder);
  const std::string kept = call.name + kKeptSuffix;
  // Git passes over one that is not executable too.
  if (access((hooks / kept).c_str(), X_OK) != 0) return 0;
  const auto entries = list_tree(open_folder(AT_FDCWD, hooks).get(), "", kMostEntries);
  if (!entries || access(hooks.parent_path().c_str(), W_OK) != 0)
    return run_program(hooks / kept, call, input, env);
  const os::TemporaryFolder twin({hooks.parent_path()});
  const os::Fd top = open_folder(AT_FDCWD, twin.path());
  mark_ignored(top.get());
  for (const std::string& path : *entries) {
    if (path.ends_with('/')) {
      make_folders(top.get(), path, kOrdinaryFolder);
    } else if (path != call.name && path != ".gitignore") {
      duplicate(hooks / path, twin.path() / (path == kept ? call.name : path));
    }
  }
  std::map<std::string, Stamp> before;
  for (const std::string& path : list_tree(top.get(), "").value_or(*entries))
    before[path] = Stamp::at(top.get(), path);
  const int status = run_program(twin.path() / call.name, call, input, env);
  // What it wrote there was meant for the real folder.
  for (const std::string& path : list_tree(top.get(), "").value_or(*entries)) {
    const Stamp now = Stamp::at(top.get(), path);
    if (path.ends_with('/') || (now.inode == before[path].inode && now.mtime == before[path].mtime))
      continue;
    const fs::path real = hooks / (path == call.name ? kept : path);
    fs::create_directories(real.parent_path());
    fs::rename(twin.path() / path, real);
    before.erase(path);
  }
  // So was what it removed.
  for (const auto& [path, stamp] : before) {
    if (!path.ends_with('/') && path != ".gitignore" && !status_at(top.get(), path))
      unlink((hooks / (path == call.name ? kept : path)).c_str());
  }
  return status;
}

}  // namespace verigate::runner
