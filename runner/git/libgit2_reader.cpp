#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include <Poco/String.h>
#include <git2.h>
#include <git2/sys/repository.h>

#include "runner/git/index_file.hpp"
#include "runner/git/libgit2.hpp"
#include "runner/git/reader.hpp"

namespace verigate::runner::git {
namespace {

Digest digest_of(const git_oid& id) {
  Digest digest;
  std::copy_n(std::begin(id.id), receipts::kSha1Bytes, digest.bytes.begin());
  return digest;
}

git_oid oid_of(const std::string& hex) {
  git_oid id{};
  require(git_oid_fromstr(&id, hex.c_str()));
  return id;
}

/// The configuration files that git would read, weakest first. libgit2's own search knows neither
/// git's variables nor a worktree's own file.
std::vector<fs::path> config_files(const Location& location, const Environment& env) {
  const auto variable = [&](const char* name, const fs::path& otherwise) {
    return env.contains(name) ? fs::path(env.at(name)) : otherwise;
  };
  const fs::path home = variable("HOME", "/nonexistent");
  const bool no_system = !variable("GIT_CONFIG_NOSYSTEM", "").empty();
  const bool own_global = env.contains("GIT_CONFIG_GLOBAL");
  return {no_system ? "" : variable("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
          own_global ? "" : variable("XDG_CONFIG_HOME", home / ".config") / "git/config",
          variable("GIT_CONFIG_GLOBAL", home / ".gitconfig"), location.common_dir / "config",
          location.git_dir / "config.worktree"};
}

class Libgit2Reader final : public Reader {
 public:
  Libgit2Reader(const Location& location, const Environment& env) : env_(env), location_(location) {
    repository_ =
        make(git_repository_free, git_repository_open_ext, location.git_dir.c_str(),
             unsigned{GIT_REPOSITORY_OPEN_NO_SEARCH | GIT_REPOSITORY_OPEN_NO_DOTGIT}, nullptr);
    config_ = make(git_config_free, git_config_new);
    int level = GIT_CONFIG_LEVEL_SYSTEM;
    for (const fs::path& file : config_files(location, env)) {
      const auto rank = static_cast<git_config_level_t>(level++);
      if (access(file.c_str(), R_OK) != 0 || !fs::is_regular_file(file)) continue;
      require(git_config_add_file_ondisk(config_.get(), file.c_str(), rank, repository_.get(), 0));
    }
    const auto found = [](const git_config_entry* entry, void*) {
      return std::string_view(entry->name).starts_with("includeif.hasconfig:") ? 1 : 0;
    };
    if (git_config_foreach(config_.get(), found, nullptr) == 1 &&
        sandbox::find_program("git", env, location.root)) {
      throw std::runtime_error("libgit2 does not follow includeIf.hasconfig");
    }
    git_repository_set_config(repository_.get(), config_.get());
    // A server's hook sees the objects of a push only here.
    if (const auto incoming = env.find("GIT_QUARANTINE_PATH"); incoming != env.end()) {
      require(git_odb_add_disk_alternate(
          make(git_odb_free, git_repository_odb, repository_.get()).get(),
          incoming->second.c_str()));
    }
  }

  std::optional<std::string> config(const std::string& key) override {
    if (auto value = config_from_variables(key)) return value;
    git_config_entry* found = nullptr;
    const int status = git_config_get_entry(&found, config_.get(), key.c_str());
    if (status == GIT_ENOTFOUND) return std::nullopt;
    require(status);
    const Owned<git_config_entry> entry(found, git_config_entry_free);
    return entry->value != nullptr ? entry->value : "true";
  }

  std::optional<std::string> head() override {
    if (require(git_repository_head_unborn(repository_.get())) == 1) return std::nullopt;
    git_oid id{};
    require(git_reference_name_to_id(&id, repository_.get(), "HEAD"));
    return git_oid_tostr_s(&id);
  }

  std::optional<std::string> resolve(const std::string& name) override {
    git_object* found = nullptr;
    if (git_revparse_single(&found, repository_.get(), name.c_str()) != 0) return std::nullopt;
    const Owned<git_object> object(found, git_object_free);
    return git_oid_tostr_s(git_object_id(found));
  }

  std::vector<Entry> index() override {
    auto entries = read_index_file(location_.index_file);
    if (!entries) throw std::runtime_error("its index is split, sparse, damaged or of a new kind");
    needs_index_ = std::ranges::any_of(*entries, [&](const Entry& entry) {
      return entry.path.ends_with(".gitattributes") &&
             access((location_.root / entry.path).c_str(), R_OK) != 0;
    });
    return std::move(*entries);
  }

  /// libgit2's own search misses a note that lies beside the folder for its first digits.
  std::string note(const std::string& object) override {
    const auto top = resolve(kNotesCommit);
    if (!top) return "";
    const git_oid id = oid_of(*top);
    auto tree = make(git_tree_free, git_commit_tree,
                     make(git_commit_free, git_commit_lookup, repository_.get(), &id).get());
    std::string text;
    for (std::string rest = object;; rest.erase(0, 2)) {
      if (const git_tree_entry* file = git_tree_entry_byname(tree.get(), rest.c_str()))
        text.append(blob(digest_of(*git_tree_entry_id(file))).value_or("")) += '\n';
      const git_tree_entry* folder = git_tree_entry_byname(tree.get(), rest.substr(0, 2).c_str());
      if (folder == nullptr || git_tree_entry_type(folder) != GIT_OBJECT_TREE) return text;
      tree = make(git_tree_free, git_tree_lookup, repository_.get(), git_tree_entry_id(folder));
    }
  }

  Digest write_blob(const std::string& bytes) override {
    git_oid id{};
    require(git_blob_create_from_buffer(&id, repository_.get(), bytes.data(), bytes.size()));
    return digest_of(id);
  }

  std::string write_notes(const NoteFolders& folders,
                          const std::optional<std::string>& parent) override {
    const auto new_tree = [&] {
      return make(git_treebuilder_free, git_treebuilder_new, repository_.get(), nullptr);
    };
    git_oid id{};
    const auto top = new_tree();
    for (const auto& [folder, notes] : folders) {
      const auto inner = new_tree();
      for (const auto& [name, blob] : notes) {
        id = oid_of(id_text(blob, receipts::Algorithm::kSha1));
        require(git_treebuilder_insert(nullptr, inner.get(), name.c_str(), &id, GIT_FILEMODE_BLOB));
      }
      require(git_treebuilder_write(&id, inner.get()));
      require(git_treebuilder_insert(nullptr, top.get(), folder.c_str(), &id, GIT_FILEMODE_TREE));
    }
    require(git_treebuilder_write(&id, top.get()));
    const auto tree = make(git_tree_free, git_tree_lookup, repository_.get(), &id);
    const auto author = make(git_signature_free, git_signature_now,
                             config("user.name").value_or("verigate").c_str(),
                             config("user.email").value_or("verigate@localhost").c_str());
    Owned<git_commit> before;
    if (parent) {
      id = oid_of(*parent);
      before = make(git_commit_free, git_commit_lookup, repository_.get(), &id);
    }
    require(git_commit_create_v(&id, repository_.get(), nullptr, author.get(), author.get(),
                                nullptr, kNotesMessage, tree.get(), parent ? 1 : 0, before.get()));
    return git_oid_tostr_s(&id);
  }

  void move_notes(const std::optional<std::string>& from, const std::string& to) override {
    const git_oid before = from ? oid_of(*from) : git_oid{};
    const git_oid after = oid_of(to);
    make(git_reference_free, git_reference_create_matching, repository_.get(), kNotesRef, &after,
         from ? 1 : 0, from ? &before : nullptr, kNotesMessage);
  }

  std::vector<Entry> files_of(const std::string& commit) override {
    const git_oid id = oid_of(commit);
    const auto object = make(git_commit_free, git_commit_lookup, repository_.get(), &id);
    const auto tree = make(git_tree_free, git_commit_tree, object.get());
    std::vector<Entry> entries;
    const auto collect = [](const char* folder, const git_tree_entry* entry, void* list) {
      if (git_tree_entry_type(entry) == GIT_OBJECT_TREE) return 0;
      static_cast<std::vector<Entry>*>(list)->push_back(
          {.path = std::string(folder) + git_tree_entry_name(entry),
           .mode = mode_from(git_tree_entry_filemode(entry)),
           .id = digest_of(*git_tree_entry_id(entry))});
      return 0;
    };
    require(git_tree_walk(tree.get(), GIT_TREEWALK_PRE, collect, &entries));
    return entries;
  }

  std::vector<Attributes> attributes(const std::vector<std::string>& paths) override {
    if (paths.empty()) return {};
    const char* const known = git_repository_workdir(repository_.get());
    if (known == nullptr || known != location_.root / "")
      require(git_repository_set_workdir(repository_.get(), location_.root.c_str(), 0));
    // The index stands in only for an attributes file that is not checked out, so one that libgit2
    // will not read is no reason to fail.
    git_index* index = nullptr;
    if (!needs_index_ || git_index_open(&index, location_.index_file.c_str()) != 0)
      require(git_index_new(&index));
    git_repository_set_index(repository_.get(), Owned<git_index>(index, git_index_free).get());
    std::vector<Attributes> all;
    auto names = kConversionAttributes;
    decltype(names) values{};
    for (const std::string& path : paths) {
      require(git_attr_get_many(values.data(), repository_.get(), 0, path.c_str(), names.size(),
                                names.data()));
      Attributes& found = all.emplace_back();
      for (std::size_t i = 0; i < names.size(); ++i) {
        const git_attr_value_t kind = git_attr_value(values.at(i));
        if (kind == GIT_ATTR_VALUE_TRUE) found[names.at(i)] = "set";
        if (kind == GIT_ATTR_VALUE_FALSE) found[names.at(i)] = "unset";
        if (kind == GIT_ATTR_VALUE_STRING) found[names.at(i)] = values.at(i);
      }
    }
    return all;
  }

  std::optional<std::string> blob(const Digest& id) override {
    const git_oid oid = oid_of(id_text(id, receipts::Algorithm::kSha1));
    git_blob* found = nullptr;
    if (git_blob_lookup(&found, repository_.get(), &oid) != 0) return std::nullopt;
    const Owned<git_blob> blob(found, git_blob_free);
    return std::string(static_cast<const char*>(git_blob_rawcontent(found)),
                       git_blob_rawsize(found));
  }

  [[nodiscard]] bool is_safe_after_checks() const override { return true; }

 private:
  [[nodiscard]] std::optional<std::string> config_from_variables(const std::string& key) const {
    std::optional<std::string> value;
    const long count =
        std::strtol(sandbox::value_of(env_, "GIT_CONFIG_COUNT").c_str(), nullptr, 10);
    for (long i = 0; i < std::min(count, std::ssize(env_)); ++i) {
      const std::string number = std::to_string(i);
      if (Poco::toLower(sandbox::value_of(env_, "GIT_CONFIG_KEY_" + number)) != key) continue;
      value = sandbox::value_of(env_, "GIT_CONFIG_VALUE_" + number);
    }
    return value;
  }

  Environment env_;
  Location location_;
  bool needs_index_ = true;  ///< For attributes. libgit2 is slow to read a large one.
  Owned<git_repository> repository_;
  Owned<git_config> config_;
};

}  // namespace

std::unique_ptr<Reader> read_with_libgit2(const Location& location, const Environment& env) {
  return std::make_unique<Libgit2Reader>(location, env);
}

}  // namespace verigate::runner::git
