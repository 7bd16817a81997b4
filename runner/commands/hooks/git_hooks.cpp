#include <unistd.h>

#include <algorithm>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/commands/hooks/earlier_pass.hpp"
#include "runner/commands/hooks/hooks.hpp"
#include "runner/commands/hooks/signing.hpp"
#include "runner/git/program.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

using receipts::join;
using receipts::one_line;

/// Less what git adds for its hooks, which would keep a pass from the prompt from counting.
Environment as_at_the_prompt(Environment env) {
  const std::string helpers = sandbox::value_of(env, "GIT_EXEC_PATH") + ":";
  Environment plain = env;
  while (helpers.size() > 1 && plain["PATH"].starts_with(helpers))
    plain["PATH"].erase(0, helpers.size());
  if (sandbox::find_program("git", plain, "/nonexistent")) env = std::move(plain);
  // Git sets no committer. Whoever does has named the author too, for want of a configuration.
  if (!env.contains("GIT_COMMITTER_NAME") && !env.contains("GIT_COMMITTER_EMAIL")) {
    for (const char* name : {"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"})
      env.erase(name);
  }
  return env;
}

Failure lack_of_matrix(const std::string& subject) {
  return {ExitCode::kRefused, subject + " would leave no verigate.yml, so nothing can be checked",
          "Add it. If that is meant, give git --no-verify."};
}

/// A branch from before the matrix has none, and nor has another repository that shares the hooks.
/// Throws Failure if the index alone lacks one.
bool is_matrix_staged(const Selection& selection, const Environment& env) {
  const Site site = find_site(selection, env);
  if (!site.workspace.repository || selection.matrix_from) return true;
  git::Location location = *site.workspace.repository;
  location.index_file = git::index_being_committed(location, env);
  const git::Repository repository = git::open_repository(location, env, location.root);
  const auto is_among = [&](const auto& has) {
    const auto read = [&](const std::string& path) {
      return has(path) ? std::optional<std::string>(std::in_place, 1, '\n') : std::nullopt;
    };
    return has_matrix({.location = location, .read = read}, selection);
  };
  if (is_among([&](const std::string& path) { return repository.find(path) != nullptr; }))
    return true;
  if (site.matrix_file || is_among([&](const std::string& path) {
        return repository.head && repository.reader->resolve("HEAD:" + path);
      }))
    throw lack_of_matrix("this commit");
  return false;
}

struct Push {
  std::string object;
  std::string source;  ///< As the user wrote it.
  std::string target;
  std::string replaced;  ///< What the remote has there.
};

std::vector<Push> pushes_in(const std::string& list) {
  static const RE2 kLine(R"((.+) ([[:xdigit:]]{40,64}) (\S+) ([[:xdigit:]]{40,64})\r?)",
                         RE2::Latin1);
  std::vector<Push> pushes;
  for (const std::string& line : os::split(list, '\n')) {
    Push push;
    if (!RE2::FullMatch(line, kLine, &push.source, &push.object, &push.target, &push.replaced))
      throw Failure(ExitCode::kRefused, "this is no line of git's list of refs: " + named(line),
                    "Give the hook the standard input that git gave.");
    const bool is_deletion = push.object.find_first_not_of('0') == std::string::npos;
    if (!is_deletion && !push.target.starts_with("refs/notes/")) pushes.push_back(std::move(push));
  }
  return pushes;
}

/// For a hook that another program calls, and does not hand git's list.
Push guess_push(const Environment& env, Console& console) {
  std::string name = "HEAD";
  for (const char* variable : {"PRE_COMMIT_LOCAL_BRANCH", "PRE_COMMIT_TO_REF"}) {
    if (!sandbox::value_of(env, variable).empty()) name = env.at(variable);
  }
  console.warn(env.contains("PRE_COMMIT")
                   ? "pre-commit tells of the first ref of a push alone, so push one at a time"
                   : "there is no list of refs on standard input, so HEAD is checked");
  return {name, name, name};
}

/// Whether a commit with no matrix had one in its history, or replaces one that has.
bool drops_a_matrix(const Push& push, const git::Revision& commit, const Selection& selection,
                    const Environment& env) {
  const fs::path start = start_folder(selection);
  if (!push.replaced.empty() && commit.reader->resolve(push.replaced + "^{commit}") &&
      has_matrix(files_of({start, push.replaced, env}), selection))
    return true;
  std::vector<std::string> words = {"--literal-pathspecs", "rev-list", "--full-history", "-1",
                                    commit.commit};
  // A repository that only shares the hooks is spared a search of all its history.
  if (!find_site(selection, env).matrix_file) words.insert(words.end(), {"--not", "--remotes"});
  words.emplace_back("--");
  for (std::string folder = folder_below(commit.location.root, start);;
       folder = place_of(folder).first) {
    for (const char* name : kMatrixNames) words.push_back(folder + name);
    if (folder.empty()) break;
  }
  return !git::program_in(commit.location, env).ask(words).empty();
}

class PrePush {
 public:
  PrePush(const Selection& selection, const RunOptions& options, const Environment& env,
          Console& console)
      : selection_(selection), options_(options), env_(env), console_(console) {}

  int check_all(const std::vector<Push>& pushes, const std::optional<std::string>& remote,
                bool pushes_notes) {
    if (pushes.empty()) return 0;
    const fs::path start = start_folder(selection_);
    const auto location = git::discover_objects(start, env_);
    if (!location)
      throw Failure(ExitCode::kRefused, "there is no git repository here", "Name one with -C.");
    const auto reader = git::open_objects(*location, env_);
    // Read now, since the run for one ref replaces it.
    const receipts::Evidence last = read_evidence(receipt_files(selection_, {}, env_).front());
    std::set<std::string> seen;
    for (const Push& push : pushes) {
      // A tag can name a file or a tree.
      const auto names = [&](const char* kind) {
        return reader->resolve(push.object + kind).has_value();
      };
      if (!names("^{commit}") && (names("^{tree}") || names("^{blob}"))) continue;
      const git::Revision commit(start, push.object, env_);
      if (!seen.insert(commit.commit).second || check(push, commit, last)) continue;
      console_.print(
          join({"verigate: ", one_line(push.target), " did not pass, so nothing is pushed\n"}, ""));
      return 1;
    }
    // Git would then find that ref moved, and fail.
    if (pushes_notes) {
      sign_offs_.put_off();
    } else {
      sign_offs_.send(*location, *reader, remote);
    }
    return 0;
  }

 private:
  bool check(const Push& push, const git::Revision& commit, const receipts::Evidence& last) {
    const std::string title =
        join({one_line(push.target), " (", commit.commit.substr(0, 12), ")"}, "");
    if (!has_matrix(files_of(commit), selection_) && !selection_.matrix_from) {
      if (drops_a_matrix(push, commit, selection_, env_))
        throw lack_of_matrix("the push of " + title);
      console_.print("verigate: " + title + " has no matrix, so it is not checked\n");
      return true;
    }
    const SelectedMatrix chosen = load_matrix(commit, selection_, env_);
    const auto signer = own_entry(chosen.matrix, options_.key_file, env_);
    if (!signer) {
      if (!chosen.matrix.signers.empty()) console_.print(join({"verigate: ", kNotASigner}, ""));
      const auto caveats = earlier_pass(commit, last, chosen, options_, env_);
      if (caveats) tell_of_pass(title, *caveats);
      return caveats || run_on(commit, title);
    }
    const auto expected = expectation_of_sign_off(chosen, commit.tree, {*signer}, std::nullopt);
    if (const auto earlier = earlier_sign_off(commit, last, chosen, expected, env_)) {
      tell_of_pass(title, earlier->decision.caveats);
      sign_offs_.attach(commit, {earlier});
      return true;
    }
    const auto receipt = run_on(commit, title);
    if (receipt) sign_offs_.attach(commit, weigh_sign_offs({{"", receipt}}, expected));
    return receipt.has_value();
  }

  void tell_of_pass(const std::string& title, const receipts::Caveats& caveats) {
    console_.print(join({"verigate: ", title, " has passed already\n", describe(caveats)}, ""));
  }

  /// The receipt, if it passes.
  std::optional<std::string> run_on(const git::Revision& commit, const std::string& title) {
    console_.print("verigate: checking " + title + "\n");
    console_.flush();
    RunOptions options = options_;
    options.source.commit = commit.commit;
    const RunResult run = run_and_report(selection_, options, false, env_);
    return status_of(run.record) == 0 ? std::optional(run.reports.receipt) : std::nullopt;
  }

  const Selection& selection_;
  const RunOptions& options_;
  const Environment& env_;
  Console& console_;
  SignOffs sign_offs_{env_, console_};
};

/// Git names it in the hook's first argument, which a program in between may not pass on.
std::optional<std::string> remote_of(const HookCall& call, const Environment& env) {
  if (!call.arguments.empty()) return call.arguments.front();
  const std::string name = sandbox::value_of(env, "PRE_COMMIT_REMOTE_NAME");
  return name.empty() ? std::nullopt : std::optional(name);
}

}  // namespace

bool has_matrix(const StoredFiles& files, const Selection& selection) {
  return selection.file || read_matrix(files, start_folder(selection), std::nullopt).file;
}

int run_hook(const HookCall& call, const Selection& selection, RunOptions options,
             const Environment& env) {
  constexpr std::size_t kMostListBytes = std::size_t{256} << 20U;
  std::optional<std::string> list;
  if (call.name == "pre-push" && isatty(STDIN_FILENO) != 1)
    list = os::read_all(STDIN_FILENO, kMostListBytes);
  if (list && list->size() == kMostListBytes)
    throw Failure(ExitCode::kRefused, "the list of refs is over 256 MiB", "Push fewer at once.");
  if (const int status = run_kept_hook(call, list, env); status != 0) return status;

  // Programs read the output of `git push --porcelain`, which a hook shares.
  os::check(dup2(STDERR_FILENO, STDOUT_FILENO), "write to standard error");
  const Environment own = as_at_the_prompt(env);
  options.reuse = options.setup = options.quiet = true;
  if (call.name == "pre-commit") {
    options.source.staged = true;
    return is_matrix_staged(selection, own) ? run(selection, options, false, own) : 0;
  }
  Console console(STDOUT_FILENO, own);
  // Git's own list is empty when there is nothing to push.
  const bool has_list = list && (call.folder || !list->empty());
  return PrePush(selection, options, own, console)
      .check_all(has_list ? pushes_in(*list) : std::vector{guess_push(own, console)},
                 remote_of(call, own),
                 has_list && list->find(join({" ", git::kNotesRef, " "}, "")) != std::string::npos);
}

}  // namespace verigate::runner
