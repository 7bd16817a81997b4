#include "runner/revision.hpp"

#include <algorithm>

#include "runner/failure.hpp"
#include "runner/workspace/snapshot.hpp"

namespace verigate::runner {
namespace {

std::string read_blob(git::Reader& reader, const Digest& id, const std::string& path) {
  if (auto bytes = reader.blob(id)) return std::move(*bytes);
  throw Failure(ExitCode::kRefused, "the content of " + named(path) + " is not in this repository",
                "If it is a partial clone, fetch the commit's files first.");
}

void add_files(const git::Location& location, git::Reader& reader, const std::string& commit,
               const std::string& folder, const Environment& env, std::vector<File>& files) {
  const bool is_sha256 = git::algorithm_of(reader) == receipts::Algorithm::kSha256;
  for (const git::Entry& entry : reader.files_of(commit)) {
    const std::string path = folder + entry.path;
    if (entry.mode != git::Mode::kSubmodule) {
      const Digest id =
          is_sha256 ? entry.id
                    : git::blob_id(read_blob(reader, entry.id, path), receipts::Algorithm::kSha256);
      files.push_back({.path = path, .mode = entry.mode, .content = {.id = id}});
      continue;
    }
    auto inner = git::locate_at(location.root / entry.path);
    if (!inner) inner = git::locate_bare(location.git_dir / "modules" / entry.path);
    if (!inner || inner->git_dir == location.git_dir) continue;
    const auto objects = git::open_objects(*inner, env);
    const auto pinned =
        objects->resolve(git::id_text(entry.id, git::algorithm_of(reader)) + "^{commit}");
    if (!pinned)
      throw Failure(ExitCode::kRefused,
                    "the submodule " + named(path) + " lacks the commit that is pinned",
                    "Fetch it.");
    add_files(*inner, *objects, *pinned, path + "/", env, files);
  }
}

}  // namespace

Revision::Revision(const fs::path& start, const std::string& name, const Environment& env)
    : env_(env) {
  const auto location = git::discover_objects(start, env);
  if (!location)
    throw Failure(ExitCode::kRefused,
                  "there is no git repository here to find " + named(name) + " in",
                  "Name one with -C.");
  location_ = *location;
  reader_ = git::open_objects(location_, env);
  const auto commit = name.empty() ? std::nullopt : reader_->resolve(name + "^{commit}");
  if (!commit && fs::exists(location_.common_dir / "shallow")) {
    throw Failure(ExitCode::kRefused, "this shallow clone lacks the commit " + named(name),
                  "Fetch it: git fetch --depth=1 origin COMMIT. Or clone in full: 'fetch-depth: 0' "
                  "on GitHub, 'GIT_DEPTH: 0' on GitLab.");
  }
  if (!commit)
    throw Failure(ExitCode::kRefused, "there is no commit " + named(name),
                  "Check the name, or fetch it.");
  const auto tag = reader_->resolve("refs/tags/" + name + "^{commit}");
  for (const std::string kind : {"refs/heads/", "refs/remotes/"}) {
    if (!tag || reader_->resolve(kind + name).value_or(*tag) == tag) continue;
    throw Failure(ExitCode::kRefused, named(name) + " is both a tag and a branch",
                  "Write " + named(kind + name) + " for the branch.");
  }
  commit_ = *commit;
  tree_ = reader_->resolve(commit_ + "^{tree}").value();
}

std::optional<std::string> Revision::file(const std::string& path) const {
  const auto id = reader_->resolve(commit_ + ":" + path);
  if (!id) return std::nullopt;
  return read_blob(*reader_, receipts::parse_digest(*id).value(), path);
}

Digest Revision::fingerprint() const {
  std::vector<File> files;
  add_files(location_, *reader_, commit_, "", env_, files);
  std::ranges::sort(files, {}, &File::path);
  return tree_id(files);
}

}  // namespace verigate::runner
