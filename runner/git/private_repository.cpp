#include "runner/git/private_repository.hpp"

#include <fcntl.h>

#include <atomic>

#include <Poco/String.h>
#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/git/index_file.hpp"
#include "runner/git/repository.hpp"
#include "sandbox/clean_config.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner::git {
namespace {

using Setting = std::pair<std::string, std::string>;

/// The user's own values for these would change the index's form, start other work, or fail.
const std::vector<std::string> kPlainWork = {
    "core.sparseCheckout=false",    "core.splitIndex=false",
    "index.sparse=false",           "core.safecrlf=false",
    "core.ignoreStat=false",        "core.fsync=none",
    "core.looseCompression=0",      "gc.auto=0",
    "maintenance.auto=false",       "commit.gpgSign=false",
    "merge.verifySignatures=false", "merge.autoStash=false",
    "rerere.enabled=false",         "submodule.recurse=false"};
const std::vector<std::string> kNoLfs = {
    "filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.clean=", "filter.lfs.required=false"};

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  os::write_all(os::open_file(path, O_WRONLY | O_CREAT | O_TRUNC, kOrdinaryFile).get(), bytes);
}

/// From `git config --list -z`.
std::vector<Setting> settings_of(const std::string& listing) {
  std::vector<Setting> settings;
  for (const std::string& item : os::split(listing, '\0')) {
    const std::size_t newline = item.find('\n');
    settings.emplace_back(item.substr(0, newline),
                          newline == std::string::npos ? "true" : item.substr(newline + 1));
  }
  return settings;
}

std::string in_quotes(std::string text) {
  RE2::GlobalReplace(&text, RE2(R"(["\\])", RE2::Latin1), R"(\\\0)");
  return '"' + Poco::replace(text, "\n", "\\n") + '"';
}

std::string config_line(const Setting& setting) {
  const auto& [key, value] = setting;
  const std::size_t first = key.find('.');
  const std::size_t last = key.rfind('.');
  const std::string section =
      first == last ? "" : " " + in_quotes(key.substr(first + 1, last - first - 1));
  return "[" + key.substr(0, first) + section + "]\n\t" + key.substr(last + 1) + " = " +
         in_quotes(value) + "\n";
}

/// With those that they borrow from in turn.
std::vector<fs::path> stores_of(const std::vector<Location>& origins, const Environment& host) {
  std::vector<fs::path> stores;
  const auto add = [&](const fs::path& store) {
    if (std::ranges::count(stores, store) == 0) stores.push_back(store);
  };
  for (const Location& origin : origins) add(fs::canonical(origin.common_dir / "objects"));
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (std::size_t i = 0; i < stores.size(); ++i)
    std::ranges::for_each(alternates_of({.common_dir = stores[i].parent_path()}), add);
  // A server's hook sees the objects of a push only here.
  if (std::error_code absent;
      fs::is_directory(sandbox::value_of(host, "GIT_QUARANTINE_PATH"), absent))
    add(fs::canonical(host.at("GIT_QUARANTINE_PATH")));
  return stores;
}

std::string with_nuls(const std::vector<std::string>& paths) {
  return receipts::join(paths, {"\0", 1}) + '\0';
}

/// From `git ls-files --stage -z`.
std::vector<Entry> entries_of(const std::string& listing) {
  static const RE2 kEntry(R"((\d+) (\w+) \d\t([^\x00]+)\x00)", RE2::Latin1);
  std::vector<Entry> entries;
  re2::StringPiece rest(listing);
  unsigned mode = 0;
  for (std::string id, path; RE2::Consume(&rest, kEntry, RE2::Octal(&mode), &id, &path);)
    entries.push_back({path, mode_from(mode), receipts::parse_digest(id).value()});
  return entries;
}

/// As `git mktree` takes them, inner ones first. `entries` are those in `folder`.
void list_new_trees(std::string_view folder, std::span<const Entry> entries,
                    const std::map<std::string_view, Digest>& ids, Reader& reader,
                    std::string& listing) {
  const receipts::Algorithm algorithm = algorithm_of(reader);
  if (!entries.empty() && reader.resolve(id_text(ids.at(folder), algorithm) + "^{tree}")) return;
  std::string own;
  while (!entries.empty()) {
    const Entry& entry = entries.front();
    const std::size_t slash = entry.path.find('/', folder.size());
    const bool is_folder = slash != std::string::npos;
    const std::string_view inner = std::string_view(entry.path).substr(0, slash + 1);
    const auto members = is_folder ? starting_with(entries, inner) : entries.first(1);
    if (is_folder) {
      list_new_trees(inner, members, ids, reader, listing);
      own.append("40000 tree ").append(id_text(ids.at(inner), algorithm));
    } else {
      own.append(octal(entry.mode))
          .append(entry.mode == Mode::kSubmodule ? " commit " : " blob ")
          .append(id_text(entry.id, algorithm));
    }
    own.append("\t").append(std::string_view(entry.path).substr(0, slash).substr(folder.size())) +=
        '\0';
    entries = entries.subspan(members.size());
  }
  listing.append(own) += '\0';
}

}  // namespace

PrivateRepository::PrivateRepository(Workshop workshop, Location place,
                                     std::vector<Location> origins)
    : workshop_(std::move(workshop)), place_(std::move(place)), origins_(std::move(origins)) {
  const fs::path& folder = place_.git_dir;
  for (const char* name : {"objects/pack", "refs/heads", "refs/tags", "hooks", "info"})
    fs::create_directories(folder / name);
  const std::string adopted = origins_.empty() ? "" : adopt_origin();
  const bool is_sha256 = algorithm_ == receipts::Algorithm::kSha256;
  write_file(folder / "config",
             config_line({"core.repositoryformatversion", is_sha256 ? "1" : "0"}) +
                 (is_sha256 ? config_line({"extensions.objectformat", "sha256"}) : "") +
                 config_line({"core.filemode", "true"}) + config_line({"core.bare", "false"}) +
                 config_line({"submodule.active", "."}) + adopted);
  write_file(folder / "HEAD", "ref: refs/heads/main\n");
  reader_ = open_objects(without_files(), workshop_.host);
}

/// Returns the settings that a clone would have too.
std::string PrivateRepository::adopt_origin() {
  static const RE2 kShared(
      R"(remote\..+\.(?:url|fetch)|branch\..+\.(?:remote|merge)|filter\.lfs\.\w+)", RE2::Latin1);
  static const RE2 kOwnRef(
      R"((?m)^\w+ refs/(?:stash|notes/(?:.*/)?verigate|(?:replace|bisect|worktree)/.*)\n)",
      RE2::Latin1);
  const fs::path& common = origins_.front().common_dir;
  std::string config;
  for (const Setting& setting :
       settings_of(in_origin().ask({"config", "--local", "--list", "-z"}))) {
    if (setting == Setting("extensions.objectformat", "sha256"))
      algorithm_ = receipts::Algorithm::kSha256;
    if (setting.first == "lfs.storage") lfs_stores_.push_back(common / setting.second / "objects");
    if (RE2::FullMatch(setting.first, kShared)) config += config_line(setting);
  }
  std::string alternates;
  for (const fs::path& store : stores_of(origins_, workshop_.host)) {
    alternates.append(store.native()) += '\n';
    lfs_stores_.push_back(store.parent_path() / "lfs/objects");
  }
  write_file(place_.git_dir / "objects/info/alternates", alternates);
  std::string refs = in_origin().ask({"for-each-ref", "--format=%(objectname) %(refname)"});
  RE2::GlobalReplace(&refs, kOwnRef, "");
  write_file(place_.git_dir / "packed-refs", refs);
  if (fs::exists(common / "shallow"))
    write_file(place_.git_dir / "shallow", read_named_file(common / "shallow", SIZE_MAX));
  return sandbox::without_userinfo(config);
}

Program PrivateRepository::program_for(const Location& location) const {
  Program git = {workshop_.git, location.root, environment_for(location, workshop_.host),
                 kPlainWork, workshop_.lock};
  // For filters.
  git.env["PATH"] =
      workshop_.host.contains("PATH") ? workshop_.host.at("PATH") : sandbox::kDefaultPath;
  return git;
}

Location PrivateRepository::with_index(Location location, std::span<const Entry> entries) const {
  static std::atomic<unsigned> count = 0;
  IndexWriter index(algorithm_, entries.size());
  for (const Entry& entry : entries) index.add(entry);
  location.index_file = workshop_.scratch / ("index-" + std::to_string(++count));
  write_file(location.index_file, index.finish());
  return location;
}

/// The work tree is not there, or not to be trusted, until the files are checked out.
Location PrivateRepository::without_files() const {
  Location location = place_;
  location.root = location.git_dir;
  return location;
}

/// For questions alone. The work tree that a submodule's settings name may not be there.
Program PrivateRepository::in_origin() const {
  Location origin = origins_.front();
  origin.root = workshop_.scratch;
  return program_for(origin);
}

std::optional<std::string> PrivateRepository::branch_named(const std::string& name) const {
  if (origins_.empty()) return "refs/heads/main";
  const std::string branch =
      name == "HEAD" ? in_origin().run({"symbolic-ref", "--quiet", "HEAD"}).output
                     : in_origin()
                           .run({"rev-parse", "--verify", "--quiet", "--symbolic-full-name", name})
                           .output;
  if (!branch.starts_with("refs/heads/")) return std::nullopt;
  return branch.substr(0, branch.find('\n'));
}

void PrivateRepository::set_head(const std::string& commit,
                                 const std::optional<std::string>& branch) const {
  write_file(place_.git_dir / "HEAD", (branch ? "ref: " + *branch : commit) + "\n");
  if (branch) write_file(place_.git_dir / *branch, commit + "\n");
}

void PrivateRepository::convert_nothing() {
  static const RE2 kFilter(R"(filter\..+\.(?:clean|smudge|process|required))", RE2::Latin1);
  std::string config = read_named_file(place_.git_dir / "config", SIZE_MAX);
  for (const auto& [key, value] :
       settings_of(program_for(without_files()).ask({"config", "--list", "-z"}))) {
    if (RE2::FullMatch(key, kFilter) && !key.starts_with("filter.lfs."))
      config += config_line({key, ""});
  }
  write_file(place_.git_dir / "config", config);
  write_file(place_.git_dir / "info/attributes",
             "* -text !crlf !eol !ident !working-tree-encoding\n");
  converts_ = false;
}

std::vector<Entry> PrivateRepository::add(const fs::path& folder,
                                          const std::vector<std::string>& paths,
                                          std::span<const Entry> known) const {
  Location location = origins_.empty() || !converts_ ? place_ : origins_.front();
  location.root = folder;
  Program git = program_for(with_index(location, known));
  git.env["GIT_OBJECT_DIRECTORY"] = place_.git_dir / "objects";
  git.settings.push_back("lfs.storage=" + (place_.git_dir / "lfs").native());
  git.ask({"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, with_nuls(paths));
  return entries_of(git.ask({"ls-files", "--stage", "-z"}));
}

Environment PrivateRepository::authorship(const std::vector<std::string>& parents) const {
  Environment env;
  const std::string line = parents.empty()
                               ? ""
                               : program_for(without_files())
                                     .ask_line({"rev-list", "--timestamp", "-1", parents.back()});
  for (const std::string role : {"GIT_AUTHOR_", "GIT_COMMITTER_"}) {
    env.insert({{role + "NAME", "verigate"}, {role + "EMAIL", "verigate@localhost"}});
    if (!line.empty()) env[role + "DATE"] = "@" + line.substr(0, line.find(' ')) + " +0000";
  }
  return env;
}

std::string PrivateRepository::write_tree(std::span<const Entry> entries) const {
  // `git write-tree` would hash every folder again, and look each one up.
  std::map<std::string_view, Digest> ids;
  const Digest top = ids[""] = tree_id(entries, &Entry::id, algorithm_, 0, &ids);
  std::string listing;
  list_new_trees("", entries, ids, *reader_, listing);
  if (!listing.empty())
    program_for(without_files()).ask({"mktree", "-z", "--missing", "--batch"}, listing);
  return id_text(top, algorithm_);
}

std::string PrivateRepository::commit(const std::string& tree,
                                      const std::vector<std::string>& parents) const {
  Program git = program_for(without_files());
  git.env.merge(authorship(parents));
  std::vector<std::string> words = {"commit-tree", "-m", "Uncommitted changes", tree};
  for (const std::string& parent : parents) words.insert(words.end(), {"-p", parent});
  return git.ask_line(words);
}

PrivateRepository::Merge PrivateRepository::merge(const std::string& base,
                                                  const std::string& other) const {
  // `git merge-tree` is too new to count on, and reads no attributes from the commits. A sparse
  // work tree makes the real thing as quick.
  const fs::path root = workshop_.scratch / "merge";
  const PrivateRepository aside(
      workshop_, {root, root / ".git", root / ".git", root / ".git/index"}, origins_);
  write_file(root / ".git/info/sparse-checkout", ".gitattributes\n");
  aside.set_head(base, std::nullopt);
  Program git = program_for(aside.location());
  git.env.merge(authorship({other}));
  git.env["GIT_OBJECT_DIRECTORY"] = place_.git_dir / "objects";
  git.settings.insert(git.settings.end(),
                      {"core.sparseCheckout=true", "core.sparseCheckoutCone=false"});
  git.settings.insert(git.settings.end(), kNoLfs.begin(), kNoLfs.end());
  git.ask({"read-tree", "-m", "-u", base});
  const Answer answer = git.run({"merge", "--quiet", "--ff", "--commit", "--no-edit", other});
  if (answer.succeeded) return {git.ask_line({"rev-parse", "HEAD"})};
  Merge failed;
  for (const Entry& entry : entries_of(git.ask({"ls-files", "--unmerged", "-z"}))) {
    if (failed.conflicts.empty() || failed.conflicts.back() != entry.path)
      failed.conflicts.push_back(entry.path);
  }
  if (failed.conflicts.empty()) static_cast<void>(answer.or_throw());
  return failed;
}

void PrivateRepository::check_out(const std::vector<std::string>& paths,
                                  std::span<const Entry> entries, const fs::path& folder) const {
  Location location = place_;
  location.root = folder;
  Program git = program_for(with_index(location, entries));
  git.settings.insert(git.settings.end(), kNoLfs.begin(), kNoLfs.end());
  // A clone finds these out from its filesystem, whatever the user's settings say.
  git.settings.insert(git.settings.end(), {"core.symlinks=true", "checkout.workers=1"});
  const Answer answer = git.run({"checkout-index", "--force", "-z", "--stdin"}, with_nuls(paths));
  // Before 2.30, git reports a file that it could not write and still succeeds.
  static_cast<void>(
      Answer{answer.succeeded && answer.errors.find("error: unable to") == std::string::npos, "",
             answer.errors}
          .or_throw());
  fs::remove(git.env.at("GIT_INDEX_FILE"));
}

void PrivateRepository::introduce_lfs() const {
  Program git = program_for(place_);
  git.settings.push_back("core.hooksPath=" + (place_.git_dir / "hooks").native());
  static_cast<void>(git.run({"lfs", "update"}));
}

std::vector<Attributes> PrivateRepository::attributes(const std::vector<std::string>& paths,
                                                      std::span<const Entry> entries) const {
  // Git looks in the index only for what the work tree lacks.
  Location location = place_;
  location.root = workshop_.scratch / "empty";
  fs::create_directories(location.root);
  return read_with_program(workshop_.git, with_index(location, entries), workshop_.host)
      ->attributes(paths);
}

Digest PrivateRepository::history() const {
  receipts::Hasher hasher;
  for (const char* name : {"HEAD", "packed-refs", "config", "shallow"})
    hasher.add(receipts::sha256(os::read_setting(place_.git_dir / name)).raw());
  // With no origin, the one commit is made anew for each run.
  if (!origins_.empty()) hasher.add(reader_->head().value_or(""));
  return hasher.finish();
}

Digest PrivateRepository::conversions() const {
  static const RE2 kConverts(R"(core\.(?:autocrlf|eol|attributesfile)|filter\..*)", RE2::Latin1);
  const Program git = program_for(without_files());
  const fs::path home = sandbox::value_of(git.env, "HOME");
  std::vector<fs::path> files = {"/etc/gitattributes", home / ".config/git/attributes",
                                 sandbox::value_of(git.env, "XDG_CONFIG_HOME") + "/git/attributes"};
  receipts::Hasher hasher;
  for (const auto& [key, value] : settings_of(git.ask({"config", "--list", "-z"}))) {
    if (RE2::FullMatch(key, kConverts)) hasher.add(config_line({key, value}));
    if (key == "core.attributesfile")
      files.push_back(value.starts_with("~/") ? home / value.substr(2) : fs::path(value));
  }
  for (const fs::path& file : files) hasher.add(receipts::sha256(os::read_setting(file)).raw());
  return hasher.finish();
}

std::map<std::string, std::string> PrivateRepository::settings_in(const Digest& blob) const {
  std::map<std::string, std::string> found;
  for (const auto& [key, value] :
       settings_of(program_for(without_files())
                       .ask({"config", "--list", "-z", "--blob", id_text(blob, algorithm_)})))
    found[key] = value;
  return found;
}

}  // namespace verigate::runner::git
