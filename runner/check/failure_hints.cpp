#include "runner/check/failure_hints.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/relocation.hpp"
#include "runner/check/withheld.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/os/split.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner {
namespace {

using receipts::Denial;
using sandbox::Access;
using sandbox::Guarantee;
using Guess = std::optional<Hint>;

constexpr std::size_t kMaxPaths = 500;

bool says(const FailedCommand& failed, const char* pattern) {
  return RE2::PartialMatch(failed.output, RE2(pattern));
}

std::string command_line(const FailedCommand& failed) {
  return receipts::join(failed.command.argv, " ");
}

/// The output's lines that match, last first.
std::string lines_with(const FailedCommand& failed, const char* pattern) {
  const RE2 wanted(pattern);
  std::vector<std::string> lines = os::split(failed.output, '\n');
  std::erase_if(lines, [&](const std::string& line) { return !RE2::PartialMatch(line, wanted); });
  std::ranges::reverse(lines);
  return receipts::join(lines, "\n");
}

/// Where each word of the text would lead if it were a path.
std::vector<fs::path> paths_in(const std::string& text, const FailedCommand& failed) {
  static const RE2 kWord(R"(((?:~|\$HOME|\$\{HOME\})?[\w./@+-]*[\w/]))");
  static const RE2 kHome(R"(^(?:~|\$HOME|\$\{HOME\})/)");
  std::vector<fs::path> paths;
  std::set<std::string> seen;
  re2::StringPiece rest(text);
  for (std::string word; paths.size() < kMaxPaths && RE2::FindAndConsume(&rest, kWord, &word);) {
    if (!seen.insert(word).second) continue;
    const fs::path base = RE2::Replace(&word, kHome, "")
                              ? sandbox::home_of(failed.host).value_or("/")
                              : failed.command.cwd;
    if (const auto resolved = os::follow(base / word)) paths.push_back(resolved->path);
  }
  return paths;
}

std::string shown(const fs::path& path, const FailedCommand& failed) {
  if (os::is_within(path, failed.workspace))
    return named(path.lexically_relative(failed.workspace));
  const fs::path home = sandbox::home_of(failed.host).value_or("/");
  return named(home != "/" && os::is_within(path, home) ? "~" / path.lexically_relative(home)
                                                        : path);
}

bool is_on_host(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

Guess out_of_files(const FailedCommand& failed) {
  if (!failed.policy.limits.open_files ||
      !says(failed, R"((?i:too many open files)|\bEMFILE\b|Error 24\b)"))
    return std::nullopt;
  return Hint{Denial::kProcess,
              "the check ran out of open files. Raise 'open-files' under 'limits'.", true};
}

Guess missing_program(const FailedCommand& failed) {
  static const RE2 kMissing(
      R"((?m)(?:sh|env|\d|exec): ['‘]?([\w.+-]+)['’]?: (?:command )?not found$|cannot run '([\w.+-]+)': No such|^make.*: ([\w.+-]+): No such file)");
  std::array<std::string, 3> names;
  if (!RE2::PartialMatch(failed.output, kMissing, names.data(), &names[1], &names[2]))
    return std::nullopt;
  const std::string name = names[0] + names[1] + names[2];
  const auto program = sandbox::find_program(name, failed.command.env, "");
  if (!program)
    return Hint{
        Denial::kProcess,
        named(name) + " is not on PATH. Install it before the run, or set PATH under 'env'."};
  return Hint{Denial::kFileRead,
              shown(*program, failed) +
                  " or its interpreter is hidden from checks. List its folder under 'readable'."};
}

/// The entry of `folder` that holds `path`.
fs::path top_below(const fs::path& folder, const fs::path& path) {
  return path == folder ? path : folder / *path.lexically_relative(folder).begin();
}

/// Under Landlock, the host's temporary folders are closed and nothing takes their place.
Guess fixed_temporary_path(const fs::path& path, const FailedCommand& failed) {
  const sandbox::Rules rules = rules_of(failed.policy);
  const sandbox::PathRule* rule = enclosing(rules, path);
  if (rule == nullptr || rule->access != Access::kPrivate) return std::nullopt;
  const bool is_shared = rule->path == "/tmp" || rule->path == "/var/tmp";
  if (!is_shared && is_on_host(path)) return std::nullopt;
  // A missing path under 'writable' is made a folder.
  const fs::path top = top_below(rule->path, path);
  return Hint{Denial::kFileWrite,
              "the landlock sandbox has no private " + shown(rule->path, failed) +
                  ". Use $TMPDIR and $HOME, or list " +
                  shown(top != path || is_on_host(top) ? top : rule->path, failed) +
                  " under 'writable'."};
}

/// The cache or store that holds `path`, where opening the one file would not get a tool far.
std::optional<fs::path> store_around(const fs::path& path, const FailedCommand& failed) {
  const sandbox::Rules rules = rules_of(failed.policy);
  const sandbox::PathRule* rule = enclosing(rules, path);
  if (rule == nullptr || rule->access != Access::kThrowaway) return std::nullopt;
  const fs::path top = top_below(rule->path, path);
  const bool holds_many = rule->path.filename() == ".cache" ||
                          rule->path == sandbox::value_of(failed.host, "XDG_CACHE_HOME") ||
                          is_on_host(rule->path / ".git");
  return holds_many || top.filename() == "lfs" ? top : rule->path;
}

Hint read_only_place(const fs::path& path, const FailedCommand& failed) {
  const std::string what = shown(path, failed);
  const auto store = store_around(path, failed);
  if (store && is_on_host(*store / "HEAD") && is_on_host(*store / "objects"))
    return {Denial::kFileWrite,
            what +
                " is git's, and read-only because this sandbox has no overlay "
                "for it. Work in a clone under $TMPDIR, or see 'verigate doctor'."};
  if (store && !os::is_within(path, failed.workspace))
    return {Denial::kFileWrite,
            what + " is read-only because this sandbox has no overlay for it. List " +
                shown(*store, failed) + " under 'writable'."};
  if (!os::is_within(path, failed.workspace))
    return {Denial::kFileWrite,
            what + " is read-only for checks. List it, or its folder, under 'writable'."};
  return {Denial::kFileWrite, what + " is read-only because of " +
                                  (failed.read_only ? "'workspace: read-only'." : "'deny-write'.")};
}

Guess refused_write(const FailedCommand& failed) {
  const bool mounts = failed.enforces(Guarantee::kNestedRules);
  std::string lines = lines_with(failed, mounts ? R"((?i:read-only file system)|\bEROFS\b)"
                                                : R"((?i:permission denied)|\bEACCES\b)");
  if (lines.empty()) return std::nullopt;
  // Landlock's stand-in for the home has gone. It had each place at its own path, below this.
  static const RE2 kStandIn(R"((?:/var/tmp|/tmp|/dev/shm)/\.verigate-\w{6}/h/)");
  RE2::GlobalReplace(&lines, kStandIn, "/");
  std::vector<fs::path> paths = paths_in(lines, failed);
  // The program that complains is often named first.
  std::erase_if(paths, [&](const fs::path& path) {
    const Access given = access_of(failed.policy, path);
    const bool is_program = access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path) &&
                            !os::is_within(path, failed.workspace);
    return given == Access::kWritable ||
           (mounts ? given == Access::kPrivate : os::is_within(path, failed.workspace)) ||
           is_program || path.native().find("/.verigate-") != std::string::npos;
  });
  if (paths.empty() && mounts)
    return Hint{Denial::kFileWrite,
                "the check wrote to a read-only place. List it under 'writable'."};
  if (paths.empty()) return std::nullopt;
  const Access given = access_of(failed.policy, paths.front());
  if (given == Access::kPrivate) return fixed_temporary_path(paths.front(), failed);
  return sandbox::shows_host(given) ? std::optional(read_only_place(paths.front(), failed))
                                    : std::nullopt;
}

/// SQLite does not say which.
Guess read_only_database(const FailedCommand& failed) {
  if (failed.enforces(Guarantee::kNestedRules) ||
      !says(failed, "attempt to write a readonly database"))
    return std::nullopt;
  return Hint{Denial::kFileWrite,
              "the landlock sandbox shows caches and toolchains read-only. List "
              "the tool's folder, such as one in '~/.cache', under 'writable'."};
}

Guess nameless_user(const FailedCommand& failed) {
  if (failed.enforces(Guarantee::kNestedRules) || getpwuid(geteuid()) == nullptr ||
      !says(failed,
            "cannot find name for user|uid not found|uv_os_get_passwd|unknown userid|No user "
            "exists for uid|unable to look up current user"))
    return std::nullopt;
  return Hint{Denial::kOther,
              "the landlock sandbox cannot ask the host's directory service for your name. "
              "Add your line from 'getent passwd' to /etc/passwd, or see 'verigate doctor' "
              "for the namespaces sandbox."};
}

constexpr const char* kGetNamespaces =
    " needs the namespaces sandbox: 'verigate doctor' says how to get it here.";

Hint without_loopback() {
  return {
      Denial::kNetwork,
      std::string("on this host the landlock sandbox has no network, not even loopback, and before "
                  "Linux 7.1 no unix sockets. Loopback") +
          kGetNamespaces};
}

bool did(const FailedCommand& failed, sandbox::Violation::Kind kind) {
  return std::ranges::count(failed.outcome.violations, kind, &sandbox::Violation::kind) > 0;
}

Guess no_sockets(const FailedCommand& failed) {
  if (!failed.enforces(Guarantee::kNoNetwork) || failed.enforces(Guarantee::kPrivateLoopback))
    return std::nullopt;
  const bool refused = says(
      failed,
      R"((?i)(?:socket|listen|connect|bind|dial)[^\n]*(?:not permitted|\bEPERM\b)|socket\.py(?s:.*)not permitted)");
  if (!failed.enforces(Guarantee::kLoopback))
    return refused ? std::optional(without_loopback()) : std::nullopt;
  if (refused || (did(failed, sandbox::Violation::Kind::kDatagram) &&
                  says(failed, R"((?i:broken pipe)|\bEPIPE\b)")))
    return Hint{Denial::kNetwork,
                std::string("the landlock sandbox has TCP and unix streams, and cannot send "
                            "datagrams. Any other kind of socket") +
                    kGetNamespaces};
  if (!says(failed, R"((?i:address (?:already )?in use)|\bEADDRINUSE\b)")) return std::nullopt;
  return Hint{Denial::kNetwork,
              "the landlock sandbox shares the host's ports, so another program may have this one. "
              "Stop that program, or listen on port 0."};
}

/// A weak sign: it catches programs that hide the error, but many open a socket only as a test.
Guess tried_a_socket(const FailedCommand& failed) {
  return did(failed, sandbox::Violation::Kind::kIpSocket) ? std::optional(without_loopback())
                                                          : std::nullopt;
}

Guess refused_host(const FailedCommand& failed) {
  using Kind = sandbox::Violation::Kind;
  for (const auto& [kind, subject] : failed.outcome.violations) {
    const std::string start = "the proxy refused " + named(subject);
    if (kind == Kind::kHostNotAllowed)
      return Hint{Denial::kNetwork, start + ". List it under 'network: {allow: [...]}'."};
    if (kind == Kind::kHostDenied)
      return Hint{Denial::kNetwork, start + ", which 'network: {deny: [...]}' names."};
    if (kind == Kind::kAddressBlocked)
      return Hint{Denial::kNetwork, start +
                                        ", whose address is not public. 'network: "
                                        "{allow-private: [RANGE]}' admits a mirror."};
  }
  return std::nullopt;
}

Guess no_network(const FailedCommand& failed) {
  if (!failed.enforces(Guarantee::kNoUnfilteredNetwork) ||
      !says(failed,
            "(?i)network is unreachable|failure in name resolution|(?:could not|couldn't|unable "
            "to) resolve (?:host|proxy)|"
            "name or service not known|UnknownHostException|dial (?:tcp|udp)|"
            "connection refused|(?:couldn't|could not|failed to) connect to|"
            R"(\b(?:EAI_AGAIN|ENETUNREACH|ENOTFOUND|ECONNREFUSED)\b)")) {
    return std::nullopt;
  }
  if (!failed.enforces(Guarantee::kLoopback)) return without_loopback();
  if (failed.policy.network == sandbox::Network::kFiltered)
    return Hint{Denial::kNetwork,
                "the only way out is the proxy in HTTPS_PROXY. Make the program use it."};
  return Hint{
      Denial::kNetwork,
      "checks have no network, and reach only the servers that they start. Fetch dependencies in a "
      "'setup' step ('verigate setup --force' refills a cache), "
      "start servers in the check, or choose another 'profile'."};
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
    return Hint{Denial::kFileRead,
                shown(path, failed) + (given == Access::kDenied
                                           ? " is closed by 'deny-read'."
                                           : " is hidden from checks. List it under 'readable'.")};
  }
  return std::nullopt;
}

Guess dropped_variable(const FailedCommand& failed) {
  const auto name = missed_variable(failed.output, failed.host, failed.command);
  if (!name) return std::nullopt;
  return Hint{Denial::kOther, "the variable " + named(*name) +
                                  " is not passed to checks. List it under 'pass-env'."};
}

Guess renamed_folder(const FailedCommand& failed) {
  if (!says(failed, R"((?i:cross-device link)|\bEXDEV\b)")) return std::nullopt;
  if (!failed.enforces(Guarantee::kNestedRules)) {
    return Hint{Denial::kFileWrite,
                "before Linux 5.19, the landlock sandbox cannot move files between folders. "
                "See 'verigate doctor' for the namespaces sandbox."};
  }
  if (!failed.policy.view) return std::nullopt;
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

std::string with_own_paths(const std::string& output, const Workspace& workspace) {
  return Relocation{workspace.seen_at(), workspace.root}.of_text(output);
}

std::optional<Hint> hint_for(FailedCommand failed) {
  // The name of a test that passed, such as "handles connection refused", is no evidence.
  static const RE2 kPassed(R"((?m)^.*(?:✓|✔|\bPASS(?:ED)?\b|\.\.\. ok$|\[ +OK \]).*$|^ *ok \d.*$)");
  RE2::GlobalReplace(&failed.output, kPassed, "");
  // The surest signs come first.
  const std::vector confined = {
      out_of_files,       left_in_the_worktree, missing_program,  refused_host,   no_sockets,
      refused_write,      no_network,           no_privilege,     renamed_folder, hidden_file,
      read_only_database, nameless_user,        dropped_variable, tried_a_socket, empty_env_file};
  const std::vector unconfined = {out_of_files, left_in_the_worktree, missing_program,
                                  dropped_variable};
  for (const auto guess : failed.enforces(Guarantee::kPathRules) ? confined : unconfined) {
    if (Guess hint = guess(failed)) return hint;
  }
  return std::nullopt;
}

}  // namespace verigate::runner
