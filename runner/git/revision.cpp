#include "runner/git/revision.hpp"

#include "runner/base/failure.hpp"

namespace verigate::runner::git {

std::string read_blob(Reader& reader, const Digest& id, const std::string& path) {
  if (auto bytes = reader.blob(id)) return std::move(*bytes);
  throw Failure(ExitCode::kRefused, "the content of " + named(path) + " is not in this repository",
                "If it is a partial clone, fetch the commit's files first.");
}

Revision::Revision(const fs::path& start, const std::string& name, const Environment& env) {
  const auto found = discover_objects(start, env);
  if (!found)
    throw Failure(ExitCode::kRefused,
                  "there is no git repository here to find " + named(name) + " in",
                  "Name one with -C.");
  location = *found;
  reader = open_objects(location, env);
  if (!name.empty()) commit = reader->resolve(name + "^{commit}").value_or("");
  if (commit.empty() && fs::exists(location.common_dir / "shallow")) {
    throw Failure(ExitCode::kRefused, "this shallow clone lacks the commit " + named(name),
                  "Fetch it: git fetch --depth=1 origin COMMIT. Or clone in full: 'fetch-depth: 0' "
                  "on GitHub, 'GIT_DEPTH: 0' on GitLab.");
  }
  if (commit.empty())
    throw Failure(ExitCode::kRefused, "there is no commit " + named(name),
                  "Check the name, or fetch it.");
  const auto tag = reader->resolve("refs/tags/" + name + "^{commit}");
  for (const std::string kind : {"refs/heads/", "refs/remotes/"}) {
    if (!tag || reader->resolve(kind + name).value_or(*tag) == tag) continue;
    throw Failure(ExitCode::kRefused, named(name) + " is both a tag and a branch",
                  "Write " + named(kind + name) + " for the branch.");
  }
  tree = reader->resolve(commit + "^{tree}").value();
}

std::optional<std::string> Revision::file(const std::string& path) const {
  const auto id = reader->resolve(commit + ":" + path);
  if (!id) return std::nullopt;
  return read_blob(*reader, receipts::parse_digest(*id).value(), path);
}

}  // namespace verigate::runner::git
