#include "runner/check/failure_hints.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/relocation.hpp"
#include "runner/check/hints/guesses.hpp"
#include "runner/check/withheld.hpp"
#include "runner/isolation/remedies.hpp"
#include "sandbox/layer_store.hpp"
#include "sandbox/os/accounts.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner {
namespace hints {
namespace {

Guess out_of_files(const FailedCommand& failed) {
  if (!failed.policy.limits.open_files ||
      !says(failed, R"((?i:too many open files)|\bEMFILE\b|Error 24\b)"))
    return std::nullopt;
  return Hint{Denial::kProcess,
              "the check ran out of open files. Raise 'open-files' under 'limits'.", true};
}

Guess missing_program(const FailedCommand& failed) {
  const std::string name = program_not_found(failed).value_or("");
  if (name.empty()) return std::nullopt;
  const auto program = sandbox::find_program(name, failed.command.env, "");
  if (!program)
    return Hint{
        Denial::kProcess,
        named(name) + " is not on PATH. Install it before the run, or set PATH under 'env'."};
  return Hint{Denial::kFileRead,
              shown(*program, failed) +
                  " or its interpreter is hidden from checks. List its folder under 'readable'."};
}

Guess nameless_user(const FailedCommand& failed) {
  if (failed.enforces(Guarantee::kNestedRules) || !os::own_user() ||
      !says(failed,
            "cannot find name for user|uid not found|uv_os_get_passwd|unknown userid|No user "
            "exists for uid|unable to look up current user"))
    return std::nullopt;
  return Hint{Denial::kOther,
              "the landlock sandbox cannot ask the host's directory service for your name. "
              "Add your line from 'getent passwd' to /etc/passwd, or see 'verigate doctor' "
              "for the namespaces sandbox."};
}

Guess refuses_root(const FailedCommand& failed) {
  if (!says(
          failed,
          R"((?i)(?:not|n't|never) (?:be )?(?:run|executed?|start(?:ed)?|used?)\b.{0,30} as (?:the )?"?root|"root" execution of|how to run mysqld as root|running as root.{0,20}(?:not|refus))"))
    return std::nullopt;
  return Hint{Denial::kProcess,
              "the program refuses root. Give its service or check 'non-root: true'."};
}

Guess no_privilege(const FailedCommand& failed) {
  if (says(failed, "no new privileges|sudo: .*(?:uid 0|setuid|PERM_|setres[ug]id)")) {
    return Hint{Denial::kProcess, "sudo cannot work in a check. Do that step before the run."};
  }
  if (failed.policy.user_namespaces || !says(failed,
                                             "(?i)(?:unshare|namespace).*not permitted|no "
                                             "permissions to creat.*namespace|no usable sandbox"))
    return std::nullopt;
  return Hint{Denial::kProcess,
              "checks cannot create namespaces. Set 'allow-user-namespaces: true'."};
}

std::vector<fs::path> paths_complained_of(const FailedCommand& failed) {
  const std::string complaints =
      lines_with(failed,
                 "(?i)no such|no rule|not found|ENOENT|EACCES|denied|cannot|can't|could "
                 "not|unable|missing|empty|busy|read-only|not exist|error");
  return paths_in(command_line(failed) + "\n" + complaints, failed);
}

Guess left_in_the_worktree(const FailedCommand& failed) {
  if (!failed.original) return std::nullopt;
  const Relocation to_real = {failed.workspace, failed.original->root};
  const std::string absences = lines_with(
      failed,
      "(?i)no (?:such|rule|module)|not ?found|ENOENT|missing|not exist|(?:cannot|can't|could "
      "not|couldn't|unable to|failed to) (?:find|open|read|load|resolve|access|stat)");
  for (const fs::path& path : paths_in(absences, failed)) {
    if (!os::is_within(path, failed.workspace)) continue;
    // A module is named without its extension.
    for (const char* extension : {"", ".py", ".js"}) {
      const fs::path file = path.native() + extension;
      if (is_on_host(file) || !is_on_host(to_real.of_path(file))) continue;
      return Hint{Denial::kFileRead,
                  shown(file, failed) +
                      " is in your worktree, and not in the clean checkout. Commit it or, if it is "
                      "ignored and meant to be, list it under 'dependencies'."};
    }
  }
  for (const fs::path& path : paths_complained_of(failed)) {
    if (os::is_within(path, to_real.to) && !os::is_within(path, failed.workspace))
      return Hint{Denial::kFileRead, "a clean run cannot use " + named(path) +
                                         ", which is in your worktree, and this sandbox cannot put "
                                         "the checkout there. Use a relative path."};
  }
  return std::nullopt;
}

Guess hidden_file(const FailedCommand& failed) {
  for (const fs::path& path : paths_complained_of(failed)) {
    const Access given = access_of(failed.policy, path);
    const auto leads_somewhere = [&](const sandbox::PathRule& rule) {
      return os::is_within(rule.path, path);
    };
    if (sandbox::shows_host(given) || given == Access::kReplaced || !is_on_host(path)) continue;
    if (os::is_within(path, failed.workspace) && !failed.enforces(Guarantee::kNestedRules))
      continue;
    if (given == Access::kPrivate && std::ranges::any_of(failed.policy.paths, leads_somewhere))
      continue;
    if (given == Access::kDenied)
      return Hint{Denial::kFileRead, shown(path, failed) + " is closed by 'deny-read'."};
    // With no private folder in its place, a write there is refused in the same words.
    const bool may_write = given == Access::kPrivate && !failed.enforces(Guarantee::kNestedRules);
    return Hint{
        Denial::kFileRead,
        shown(path, failed) + " is hidden from checks. List it under 'readable'" +
            (may_write ? ", or the folder that the check writes to under 'writable'." : ".")};
  }
  return std::nullopt;
}

/// A tool names the module that it misses, and not the symlink that led nowhere.
Guess hidden_behind_link(const FailedCommand& failed) {
  static const RE2 kName(R"(['"]((?:@[\w.-]+/)?[\w.-]+)['"])");
  const std::string absences = lines_with(failed, "(?i)no (?:such|module)|not found|cannot find");
  if (absences.empty()) return std::nullopt;
  std::vector<fs::path> links = {"node_modules", ".venv", "venv", "vendor"};
  re2::StringPiece rest(absences);
  for (std::string name; RE2::FindAndConsume(&rest, kName, &name);)
    links.push_back(links[0] / name);
  const Relocation to_real = {failed.workspace,
                              failed.original ? failed.original->root : failed.workspace};
  for (const fs::path& link : links) {
    const fs::path place = failed.command.cwd / link;
    std::error_code absent;
    const auto target =
        fs::is_symlink(place, absent) ? os::real_path(to_real.of_path(place)) : std::nullopt;
    if (!target || os::is_within(*target, to_real.to) ||
        sandbox::shows_host(access_of(failed.policy, *target)) ||
        sandbox::shows_host(access_of(failed.policy, *target / "pyvenv.cfg")))
      continue;
    const std::string start = shown(place, failed) + " leads to " + shown(*target, failed);
    if (failed.original &&
        std::ranges::any_of(failed.original->closed,
                            [&](const fs::path& closed) { return os::is_within(*target, closed); }))
      return Hint{Denial::kFileRead, start +
                                         ", in another worktree, which a clean run cannot see. "
                                         "Install the dependencies in this one."};
    return Hint{Denial::kFileRead,
                start + ", which is hidden from checks. List that under 'readable'."};
  }
  return std::nullopt;
}

Guess dropped_variable(const FailedCommand& failed) {
  const auto name = missed_variable(failed.output, failed.host, failed.command);
  if (!name) return std::nullopt;
  return Hint{Denial::kOther, "the variable " + named(*name) +
                                  " is not passed to checks. List it under 'pass-env'."};
}

Guess overlay_fault(const FailedCommand& failed) {
  if (!failed.enforces(Guarantee::kNestedRules)) return std::nullopt;
  if (says(failed, R"((?i:too large for defined data type)|\bEOVERFLOW\b)"))
    return Hint{Denial::kFileWrite,
                "an overlay cannot change a file of another user or group. Give it to your own "
                "with chown, or list its cache under 'writable'."};
  if (!says(failed, R"((?i:input/output error|cross-device link)|\b(?:EIO|EXDEV)\b)") ||
      sandbox::memory_holds_layers() || sandbox::LayerStore::open(failed.policy))
    return std::nullopt;
  return Hint{Denial::kFileWrite,
              receipts::join({"on this host, checks cannot remove or rename folders in caches and "
                              "git's state. ",
                              kNoRoomForLayers},
                             "")};
}

Guess renamed_folder(const FailedCommand& failed) {
  if (!says(failed, R"((?i:cross-device link)|\bEXDEV\b)")) return std::nullopt;
  if (!failed.enforces(Guarantee::kNestedRules)) {
    return Hint{Denial::kFileWrite,
                "before Linux 5.19, the landlock sandbox cannot move files between folders. "
                "See 'verigate doctor' for the namespaces sandbox."};
  }
  if (!failed.policy.view) {
    // Moving a file from one mount to another fails in the same words, and names a private folder.
    if (says(failed, "/tmp/")) return std::nullopt;
    return Hint{Denial::kFileWrite,
                "a check cannot rename a folder that was in a cache or in git's state before it, "
                "nor move anything out of those. List the cache under 'writable'."};
  }
  return Hint{Denial::kFileWrite,
              "an isolated workspace cannot rename a folder that was there before the run. "
              "Use 'workspace: in-place'."};
}

/// A program that finds its `.env` empty rarely says so, but may name a setting that is in it.
bool speaks_of(const fs::path& env_file, const FailedCommand& failed) {
  static const RE2 kSetting(R"((?m)^[ \t]*(?:export +)?(\w{3,})[ \t]*=)", RE2::Latin1);
  constexpr std::size_t kMostBytes = 65536;
  if (access(env_file.c_str(), R_OK) != 0) return false;
  const std::string settings = read_regular(AT_FDCWD, env_file, kMostBytes).value_or("");
  std::string words = R"(\.env\b|(?i:dotenv))";
  re2::StringPiece rest(settings);
  for (std::string name; RE2::FindAndConsume(&rest, kSetting, &name);)
    words += R"(|\b)" + name + R"(\b)";
  return RE2::PartialMatch(command_line(failed) + "\n" + failed.output, RE2(words));
}

Guess empty_env_file(const FailedCommand& failed) {
  const fs::path file = failed.command.cwd / ".env";
  if (access_of(failed.policy, file) != Access::kHidden ||
      !failed.enforces(Guarantee::kNestedRules) || !speaks_of(file, failed))
    return std::nullopt;
  return Hint{Denial::kFileRead, "if the check needs " + shown(file, failed) +
                                     ", which it sees as empty, list that under 'readable'."};
}

}  // namespace
}  // namespace hints

std::string with_own_paths(const std::string& output, const Workspace& workspace) {
  return Relocation{workspace.seen_at(), workspace.root}.of_text(output);
}

std::optional<Hint> hint_for(FailedCommand failed) {
  using namespace hints;
  // The name of a test that passed, such as "handles connection refused", is no evidence.
  static const RE2 kPassed(R"((?m)^.*(?:✓|✔|\bPASS(?:ED)?\b|\.\.\. ok$|\[ +OK \]).*$|^ *ok \d.*$)");
  RE2::GlobalReplace(&failed.output, kPassed, "");
  // The surest signs come first.
  const std::vector confined = {
      out_of_files,    server_down,     refuses_root,  left_in_the_worktree, hidden_behind_link,
      missing_program, refused_host,    closed_socket, taken_port,           no_sockets,
      refused_write,   no_network,      no_privilege,  overlay_fault,        renamed_folder,
      hidden_file,     read_only_cache, nameless_user, dropped_variable,     tried_a_socket,
      empty_env_file};
  const std::vector unconfined = {out_of_files, left_in_the_worktree, missing_program, refuses_root,
                                  dropped_variable};
  const std::vector contained = {
      out_of_files,     server_down,      refuses_root,  left_in_the_worktree,
      missing_in_image, refused_host,     closed_socket, refused_write_in_container,
      no_network,       dropped_variable, empty_env_file};
  const auto& on_host = failed.enforces(Guarantee::kPathRules) ? confined : unconfined;
  if (Guess hint = beyond_the_inputs(failed)) return hint;
  for (const auto guess : failed.policy.image ? contained : on_host) {
    if (Guess hint = guess(failed)) return hint;
  }
  return quietly_beyond_the_inputs(failed);
}

}  // namespace verigate::runner
