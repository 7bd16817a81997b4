#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/commands/hooks/earlier_pass.hpp"
#include "runner/commands/hooks/hooks.hpp"
#include "runner/commands/hooks/refusals.hpp"
#include "runner/git/program.hpp"
#include "runner/project/departure.hpp"
#include "runner/report/failures.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

using receipts::join;

// The statuses that agents' hosts know. Any but these two lets the agent through with a warning.
constexpr int kMayStop = 0;
constexpr int kMustGoOn = 2;
constexpr int kGivenUp = 1;

constexpr std::int64_t kMostRefusals = 3;
constexpr std::size_t kMostBytes = 4000;
constexpr std::size_t kBytesForFaults = 700;

/// The host's JSON. It is read so that the host's write succeeds, and never waited for long.
std::string read_request() {
  constexpr std::size_t kMostRequestBytes = std::size_t{16} << 20U;
  constexpr int kPatienceInMilliseconds = 200;
  std::string text;
  std::array<char, 65536> buffer{};
  pollfd input = {STDIN_FILENO, POLLIN, 0};
  while (isatty(STDIN_FILENO) != 1 && text.size() < kMostRequestBytes &&
         poll(&input, 1, kPatienceInMilliseconds) == 1) {
    const ssize_t got = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (got <= 0) break;
    text.append(buffer.data(), static_cast<std::size_t>(got));
  }
  return text;
}

std::string message_for(const std::exception& error) {
  const auto* faults = dynamic_cast<const matrix::MatrixError*>(&error);
  if (faults == nullptr) return message_of(as_failure(error));
  const matrix::Diagnostic& first = faults->diagnostics().front();
  return message_of(
      {ExitCode::kRefused, receipts::one_line(describe(first)), receipts::one_line(first.remedy)});
}

/// The commits that a remote has and on which HEAD builds. After a merge there may be several.
std::vector<std::string> last_published(const git::Program& git, const git::Revision& head) {
  const std::string listed = git.ask({"rev-list", "--boundary", head.commit, "--not", "--remotes"});
  if (listed.empty()) return {head.commit};
  std::vector<std::string> commits;
  for (const std::string& line : os::split(listed, '\n')) {
    if (line.starts_with('-')) commits.push_back(line.substr(1));
  }
  return commits;
}

/// Whether the matrix of `commit` is still that of the point where it parts from `other`.
bool leaves_matrix_to(const std::string& commit, const std::string& other, const git::Program& git,
                      const Selection& selection, const Environment& env) {
  const auto text_at = [&](const std::string& name) {
    const fs::path start = start_folder(selection);
    return read_matrix(files_of({start, name, env}), start, selection.file).bytes;
  };
  const auto base = git.run({"merge-base", commit, other}).line();
  return base && text_at(*base) == text_at(commit);
}

/// The first of these that has a matrix: a remote upstream branch; the commits that a remote has,
/// on which HEAD builds; a local upstream branch; HEAD. An agent can commit, and make branches.
std::string usual_source(const Selection& selection, const git::Revision& head,
                         const Environment& env) {
  const git::Program git = git::program_in(head.location, env);
  const auto serves = [&](const std::string& name) {
    return !name.empty() && head.reader->resolve(name + "^{commit}") &&
           has_matrix(files_of({start_folder(selection), name, env}), selection);
  };
  std::string upstream =
      git.run({"rev-parse", "--symbolic-full-name", "@{upstream}"}).line().value_or("");
  if (!upstream.starts_with("refs/heads/") && serves(upstream)) return upstream;
  std::string published;
  for (const std::string& commit : last_published(git, head)) {
    if (serves(commit) &&
        (published.empty() || leaves_matrix_to(published, commit, git, selection, env)))
      published = commit;
  }
  if (!published.empty()) return published;
  return serves(upstream) ? upstream : "HEAD";
}

/// Where HEAD and the trusted matrix's commit part, or else HEAD.
std::string fork_point(const Project& trusted, const git::Revision& head, const Environment& env) {
  return git::program_in(head.location, env)
      .run({"merge-base", head.commit, trusted.identity.revision.value()})
      .line()
      .value_or(head.commit);
}

/// Empty unless the matrix here demands less than the trusted one, by a change on this side.
std::string objection_to_own_matrix(const Selection& trusting, const Project& trusted,
                                    const git::Revision& head, const Environment& env) {
  Selection plain = trusting;
  plain.matrix_from.reset();
  plain.only.clear();
  if (!plain.file) plain.directory = trusted.workspace.root / trusted.workspace.matrix_folder;
  if (!trusted.notice) return "";
  const git::Revision start(start_folder(trusting), fork_point(trusted, head, env), env);
  if (!trusting.file && !read_matrix(files_of(start), plain.directory, std::nullopt).file)
    return "";
  const std::string remedy =
      "Restore it, and make the checks pass as they are. If the change is meant, a person must put "
      "it in " +
      named(*trusting.matrix_from) + ".";
  std::optional<std::string> departure;
  try {
    const matrix::Matrix own = read_project(plain, env).matrix;
    departure = first_departure(trusted.matrix, own);
    if (departure && !first_departure(load_matrix(start, plain, env).matrix, own)) return "";
  } catch (const matrix::MatrixError& error) {
    return message_for(error);
  } catch (const Failure&) {
    departure = "is gone, or cannot be read";
  }
  if (!departure) return "";
  return message_of({ExitCode::kRefused, "the matrix here " + *departure, remedy});
}

git::Revision head_of(const Selection& selection, const Environment& env) {
  const fs::path start = start_folder(selection);
  if (const auto found = git::discover(start, env);
      found && !git::open_objects(*found, env)->head())
    throw Failure(ExitCode::kRefused, "there is no commit yet to take the matrix from",
                  "Commit verigate.yml.");
  return {start, "HEAD", env};
}

/// Why the checks that ran may not be those that the agent knows.
std::string note_on_source(const Selection& selection, const Project& trusted,
                           const git::Revision& head, const Environment& env) {
  if (!trusted.notice) return "";
  const bool is_behind = fork_point(trusted, head, env) != trusted.identity.revision;
  return receipts::shortened(
      join({"The checks are those of ", named(selection.matrix_from.value()),
            is_behind ? ", which has commits that this branch lacks. Merge those first.\n"
                      : ". Any that were added here did not run.\n"},
           ""),
      kBytesForFaults);
}

struct Finding {
  bool passed = false;
  std::string text;
};

/// It settles the selection's `matrix_from`.
Finding examine(Selection& selection, const RunOptions& options, const Environment& env) {
  const os::Fd nowhere = os::open_file("/dev/null", O_WRONLY);
  Console console(nowhere.get(), env);
  const git::Revision head = head_of(selection, env);
  if (!selection.matrix_from) selection.matrix_from = usual_source(selection, head, env);
  const Project trusted = read_project(selection, env);
  const std::string objection =
      receipts::shortened(objection_to_own_matrix(selection, trusted, head, env), kBytesForFaults);
  const std::string lead =
      objection.empty() ? note_on_source(selection, trusted, head, env) : objection;
  if (const auto caveats = unchanged_pass(selection, trusted, options, env, console))
    return {objection.empty(), objection.empty() ? lead + "PASSED\n" + describe(*caveats) : lead};
  const auto [project, result] = run_or_refuse(selection, options, env, console);
  if (result.record.result == receipts::Result::kPassed)
    return {objection.empty(), objection.empty() ? lead + verdict_of(result.record, {}) : lead};
  return {false, lead + brief_on_failures(result, Advice(selection, options, project, env),
                                          kMostBytes - kBytesForFaults - lead.size())};
}

}  // namespace

int stop_hook(Selection selection, RunOptions options, const Environment& env) {
  static const RE2 kRepeated(R"("stop_hook_active"\s*:\s*true)", RE2::Latin1);
  const bool is_repeated = RE2::PartialMatch(read_request(), kRepeated);
  options.reuse = options.allow_dirty = true;
  Finding finding;
  std::string warnings;
  std::optional<Refusals> refusals;
  try {
    refusals.emplace(selection, env);
    settle_fix(selection, env,
               [&](const std::string& text) { warnings += "warning: " + text + "\n"; });
    finding = examine(selection, options, env);
  } catch (const std::exception& error) {
    finding.text = receipts::shortened(message_for(error), kMostBytes / 2);
  }
  int status = kMayStop;
  std::string lead;
  if (finding.passed) {
    refusals->clear();
  } else {
    const auto count = refusals ? refusals->add() : std::nullopt;
    const bool is_enough = count ? *count > kMostRefusals : is_repeated;
    status = is_enough ? kGivenUp : kMustGoOn;
    lead = status == kGivenUp
               ? "verigate: the files still do not pass, and have not changed, so it gives up.\n"
               : "verigate: the work is not done until the present files pass the gate.\n";
  }
  const std::string text =
      Defuser(platform_of(env))
          .feed(join({lead, receipts::shortened(warnings, kBytesForFaults / 2), finding.text}, ""));
  static_cast<void>(
      std::fputs(text.substr(0, receipts::character_start(text, kMostBytes)).c_str(), stderr));
  return status;
}

}  // namespace verigate::runner
