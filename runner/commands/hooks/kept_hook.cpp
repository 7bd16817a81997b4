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

/// A temporary copy of the hooks' folder at the same depth, in which the kept hook has its old
/// name.
class Twin {
 public:
  Twin(fs::path hooks, std::string name, const std::vector<std::string>& entries)
      : hooks_(std::move(hooks)),
        name_(std::move(name)),
        folder_({hooks_.parent_path()}),
        top_(open_folder(AT_FDCWD, folder_.path())) {
    mark_ignored(top_.get());
    for (const std::string& entry : entries) {
      if (entry == name_ || entry == kIgnoreFile) continue;
      const std::string path = entry == name_ + kKeptSuffix ? name_ : entry;
      if (path.ends_with('/')) {
        make_folders(top_.get(), path, kOrdinaryFolder);
        continue;
      }
      duplicate(hooks_ / entry, folder_.path() / path);
      stamps_[path] = Stamp::at(top_.get(), path);
    }
  }

  [[nodiscard]] fs::path hook() const { return folder_.path() / name_; }

  /// What the hook wrote or removed here was meant for the real folder.
  void pass_changes_on() {
    // A hook that cleans the worktree may remove the twin itself, and means nothing by that.
    if (!status_at(top_.get(), kIgnoreFile) || !status_at(top_.get(), name_)) return;
    for (const auto& [path, stamp] : stamps_) {
      if (!status_at(top_.get(), path)) unlink(original_of(path).c_str());
    }
    for (const std::string& path : list_tree(top_.get(), "").value_or(std::vector<std::string>())) {
      const Stamp now = Stamp::at(top_.get(), path);
      const bool is_same = now.inode == stamps_[path].inode && now.mtime == stamps_[path].mtime;
      if (is_same || path.ends_with('/') || path == kIgnoreFile) continue;
      fs::create_directories(original_of(path).parent_path());
      fs::rename(folder_.path() / path, original_of(path));
    }
  }

 private:
  static constexpr const char* kIgnoreFile = ".gitignore";

  [[nodiscard]] fs::path original_of(const std::string& path) const {
    return hooks_ / (path == name_ ? name_ + kKeptSuffix : path);
  }

  fs::path hooks_;
  std::string name_;
  os::TemporaryFolder folder_;
  os::Fd top_;
  std::map<std::string, Stamp> stamps_;
};

}  // namespace

int run_kept_hook(const HookCall& call, const std::optional<std::string>& input,
                  const Environment& env) {
  constexpr std::size_t kMostEntries = 2000;
  if (!call.folder) return 0;
  const fs::path hooks = fs::canonical(*call.folder);
  const fs::path kept = hooks / (call.name + kKeptSuffix);
  // Git passes over one that is not executable too.
  if (access(kept.c_str(), X_OK) != 0) return 0;
  const auto entries = list_tree(open_folder(AT_FDCWD, hooks).get(), "", kMostEntries);
  if (!entries || access(hooks.parent_path().c_str(), W_OK) != 0)
    return run_program(kept, call, input, env);
  // Hooks often go by their own name, and find their parts from their own folder.
  Twin twin(hooks, call.name, *entries);
  const int status = run_program(twin.hook(), call, input, env);
  twin.pass_changes_on();
  return status;
}

}  // namespace verigate::runner
