#include "runner/git/remote.hpp"

#include <algorithm>

#include <Poco/String.h>
#include <re2/re2.h>

#include "matrix/values.hpp"
#include "receipts/text.hpp"
#include "runner/base/random.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner::git {
namespace {

using receipts::join;

std::string without_passwords(std::string text) {
  static const RE2 kUser(R"(://[^/\s]*@)", RE2::Latin1);
  RE2::GlobalReplace(&text, kUser, "://");
  return text;
}

std::string complaint_in(const Answer& answer) {
  constexpr std::size_t kMostBytes = 600;
  if (answer.timed_out)
    return "it did not answer within verigate.syncTimeout, or a prompt of git's went unanswered";
  std::vector<std::string> lines;
  for (std::string& line : os::split(without_passwords(answer.errors), '\n')) {
    if (!Poco::trimInPlace(line).empty() && !line.starts_with("hint:") && !line.starts_with("To "))
      lines.push_back(line);
  }
  if (lines.empty()) return "git failed, or was killed";
  return "git says: " + receipts::one_line(receipts::shortened(join(lines, " "), kMostBytes));
}

}  // namespace

Remote::Remote(const Location& location, Reader& reader, const std::optional<std::string>& name,
               Caller caller, const Environment& env)
    : reader_(&reader),
      git_(program_in(location, env)),
      is_shallow_(fs::exists(location.common_dir / "shallow")) {
  git_.env = env;
  git_.env.erase("VERIGATE_KEY");
  git_.env.erase("GIT_WORK_TREE");
  // A job in a container seldom owns its checkout, and git waives that test if it is told where
  // the repository is. A person keeps it, since the configuration can name programs to run.
  if (caller == Caller::kJob || env.contains("GIT_DIR")) git_.env["GIT_DIR"] = location.git_dir;
  git_.session = caller == Caller::kJob ? os::Session::kOwn : os::Session::kShared;
  if (caller != Caller::kPerson)
    git_.deadline = std::chrono::steady_clock::now() +
                    matrix::parse_duration(reader.config("verigate.synctimeout").value_or("60s"),
                                           {"verigate.syncTimeout"});
  name_ = name ? *name : default_name(caller);
  if (name_.empty() || name_.starts_with('-'))
    throw Failure(ExitCode::kRefused, named(name_) + " is no remote", "Name one, or give a URL.");
}

std::string Remote::default_name(Caller caller) const {
  const Answer listed = git_.run({"remote"});
  if (!listed.succeeded)
    throw Failure(ExitCode::kGateFailed, "cannot list the remotes: " + complaint_in(listed),
                  "See that 'git remote' works here.");
  const std::vector<std::string> all = os::split(listed.output, '\n');
  // A job's branch may follow a fork.
  const std::string branch =
      caller == Caller::kJob ? "" : git_.run({"branch", "--show-current"}).line().value_or("");
  for (const std::string& name :
       {reader_->config("branch." + branch + ".remote").value_or(""), std::string("origin")}) {
    if (std::ranges::count(all, name) > 0) return name;
  }
  if (all.size() == 1) return all.front();
  throw Failure(ExitCode::kRefused,
                all.empty() ? "this repository has no remote"
                            : "this repository has several remotes, and none is 'origin'",
                "Name one, or give a URL: verigate sync REMOTE");
}

std::string Remote::title() const { return named(without_passwords(name_)); }

std::vector<Remote> Remote::destinations() const {
  const Answer urls = git_.run({"remote", "get-url", "--push", "--all", name_});
  if (!urls.succeeded || urls.output == git_.run({"remote", "get-url", name_}).output)
    return {*this};
  std::vector<Remote> all;
  for (const std::string& url : os::split(urls.output, '\n')) all.emplace_back(*this).name_ = url;
  return all;
}

Failure Remote::cannot_fetch(const Answer& answer) const {
  return {ExitCode::kGateFailed, "cannot fetch from " + title() + ": " + complaint_in(answer),
          "No receipt here is lost. See that 'git fetch' can reach it."};
}

void Remote::fetch(std::vector<std::string> flags, const std::string& refspec) const {
  // Without --refmap, a refspec in the configuration could overwrite the notes here.
  flags.insert(flags.begin(),
               {"fetch", "--quiet", "--refmap=", "--no-tags", "--no-prune",
                "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc", "--no-filter"});
  flags.insert(flags.end(), {"--", name_, refspec});
  if (const Answer answer = git_.run(flags); !answer.succeeded) throw cannot_fetch(answer);
}

/// As a partial clone does, once a plain `git fetch` has brought it notes.
bool Remote::lacks_blobs_of(const std::string& commit) const {
  return reader_->config("remote." + name_ + ".promisor") &&
         git_.run({"rev-list", "--objects", "--missing=print", "--no-walk", commit})
                 .output.find("\n?") != std::string::npos;
}

std::optional<std::string> Remote::fetch_notes() const {
  const std::string folder = "refs/verigate/" + random_hex();
  const std::string own = folder + "/notes";
  // A pattern may match nothing, so one connection tells that from a failure.
  const std::string refspec = join({"+", kNotesRef, "*:", own, "*"}, "");
  Program here = git_;
  here.deadline.reset();
  bool exists = false;
  std::optional<std::string> commit;
  const auto take = [&](std::vector<std::string> flags) {
    fetch(std::move(flags), refspec);
    exists = reader_->resolve(own).has_value();
    commit = reader_->resolve(own + "^{commit}");
    here.ask({"update-ref", "--stdin"},
             here.ask({"for-each-ref", "--format=delete %(refname)", folder}));
  };
  take({});
  if (commit && lacks_blobs_of(*commit)) take({"--refetch"});
  if (exists && !commit)
    throw Failure(ExitCode::kGateFailed, join({kNotesRef, " of ", title(), " is no commit"}, ""),
                  "Delete that ref there, and sync again.");
  return commit;
}

std::optional<std::string> Remote::push_notes(const std::string& commit) const {
  Program git = git_;
  // Git takes no refspec for a mirror.
  if (reader_->config("remote." + name_ + ".mirror"))
    git.settings.push_back("remote." + name_ + ".mirror=false");
  const Answer answer = git.run({"push", "--quiet", "--no-verify", "--no-follow-tags",
                                 "--recurse-submodules=no", "--", name_, commit + ":" + kNotesRef});
  return answer.succeeded ? std::nullopt : std::optional(complaint_in(answer));
}

std::string Remote::fetch_commit(const std::string& name) const {
  static const RE2 kId("[0-9a-f]{40}|[0-9a-f]{64}");
  std::string id = name;
  if (!RE2::FullMatch(name, kId)) {
    const std::string ref = name.starts_with("refs/") ? name : "refs/heads/" + name;
    const Answer listed = git_.run({"ls-remote", "--", name_, ref});
    if (!listed.succeeded) throw cannot_fetch(listed);
    // It also lists the refs whose names merely end like this.
    if (!RE2::PartialMatch(listed.output,
                           RE2(R"((?m)^(\w+)\t)" + RE2::QuoteMeta(ref) + "$", RE2::Latin1), &id))
      throw Failure(ExitCode::kRefused, title() + " has no branch " + named(name),
                    "Name a branch as the remote does, such as main, or give a commit's full id.");
  }
  // A depth would cut the history at a commit that is here already, or make a full clone shallow.
  if (!reader_->resolve(id + "^{commit}"))
    fetch(is_shallow_ ? std::vector<std::string>{"--depth=1"} : std::vector<std::string>(), id);
  return id;
}

}  // namespace verigate::runner::git
