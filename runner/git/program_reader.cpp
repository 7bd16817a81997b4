// Asks the git program about repositories that the installed libgit2 cannot read.

#include <stdexcept>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/git/program.hpp"
#include "runner/git/reader.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner::git {
namespace {

Entry entry_of(std::string path, unsigned mode, const std::string& id) {
  const auto digest = receipts::parse_digest(id);
  if (!digest) throw std::runtime_error("git printed an object id of an unknown kind");
  return {.path = std::move(path), .mode = mode_from(mode), .id = *digest};
}

class ProgramReader final : public Reader {
 public:
  ProgramReader(fs::path git, const Location& location, const Environment& env)
      : git_{.file = std::move(git),
             .folder = location.root,
             .env = environment_for(location, env)} {
    for (const std::string& item : os::split(git_.ask({"config", "--list", "-z"}), '\0')) {
      const std::size_t newline = item.find('\n');
      config_[item.substr(0, newline)] =
          newline == std::string::npos ? "true" : item.substr(newline + 1);
    }
  }

  std::optional<std::string> config(const std::string& key) override {
    return config_.contains(key) ? std::optional(config_.at(key)) : std::nullopt;
  }

  std::optional<std::string> head() override {
    const Answer answer = git_.run({"rev-parse", "--quiet", "--verify", "HEAD"});
    if (!answer.succeeded && answer.errors.empty()) return std::nullopt;
    const std::string& id = answer.or_throw();
    return id.substr(0, id.find('\n'));
  }

  std::optional<std::string> resolve(const std::string& name) override {
    return git_.run({"rev-parse", "--quiet", "--verify", "--end-of-options", name}).line();
  }

  std::string note(const std::string& object) override {
    return git_.run({"notes", "--ref", kNotesRef, "show", object}).output;
  }

  Digest write_blob(const std::string& bytes) override {
    const std::string id = git_.ask({"hash-object", "-w", "--stdin"}, bytes);
    return receipts::parse_digest(id.substr(0, id.find('\n'))).value();
  }

  std::string write_notes(const NoteFolders& folders,
                          const std::optional<std::string>& parent) override {
    const receipts::Algorithm algorithm = algorithm_of(*this);
    std::string listings;
    for (const auto& [folder, notes] : folders) {
      for (const auto& [name, blob] : notes)
        listings +=
            receipts::join({"100644 blob ", id_text(blob, algorithm), "\t", name, "\n"}, "");
      listings += '\n';
    }
    const auto trees = os::split(git_.ask({"mktree", "--missing", "--batch"}, listings), '\n');
    std::string top;
    for (std::size_t next = 0; const auto& [folder, notes] : folders)
      top += receipts::join({"040000 tree ", trees.at(next++), "\t", folder, "\n"}, "");
    std::vector<std::string> words = {
        "-c",
        "user.name=" + config("user.name").value_or("verigate"),
        "-c",
        "user.email=" + config("user.email").value_or("verigate@localhost"),
        "commit-tree",
        "--no-gpg-sign",
        "-m",
        kNotesMessage,
        os::split(git_.ask({"mktree"}, top), '\n').at(0)};
    if (parent) words.insert(words.end(), {"-p", *parent});
    return git_.ask_line(words);
  }

  void move_notes(const std::optional<std::string>& from, const std::string& to) override {
    git_.ask({"update-ref", "-m", kNotesMessage, kNotesRef, to, from.value_or("")});
  }

  std::vector<Entry> index() override {
    static const RE2 kEntry(
        R"((\d+) (\w+) (\d)\t([^\x00]+)\x00  ctime: (\d+):(\d+)\n.*\n.*ino: (\d+)\n.*\n  size: (\d+)\tflags: (\w+)\n)",
        RE2::Latin1);
    constexpr unsigned kAssumeUnchanged = 1U << 15U;
    constexpr unsigned kIntentToAdd = 1U << 29U;
    constexpr unsigned kSkipWorktree = 1U << 30U;
    const std::string listing = git_.ask({"ls-files", "-z", "--stage", "--debug"});
    std::vector<Entry> entries;
    re2::StringPiece rest(listing);
    unsigned mode = 0;
    unsigned stage = 0;
    unsigned flags = 0;
    std::string id;
    std::string path;
    IndexStamp stamp;
    while (RE2::Consume(&rest, kEntry, RE2::Octal(&mode), &id, &stage, &path, &stamp.ctime_seconds,
                        &stamp.ctime_nanoseconds, &stamp.inode, &stamp.size, RE2::Hex(&flags))) {
      Entry& entry = entries.emplace_back(entry_of(path, mode, id));
      entry.conflicted = stage != 0;
      entry.skip_worktree = (flags & kSkipWorktree) != 0;
      entry.intent_to_add = (flags & kIntentToAdd) != 0;
      entry.assume_unchanged = (flags & kAssumeUnchanged) != 0;
      entry.stamp = stamp;
    }
    if (!rest.empty()) throw std::runtime_error("git listed its index in an unknown form");
    return entries;
  }

  std::vector<Entry> files_of(const std::string& commit) override {
    std::vector<Entry> entries;
    for (const std::string& line : os::split(git_.ask({"ls-tree", "-r", "-z", commit}), '\0')) {
      const std::size_t tab = line.find('\t');
      const std::vector<std::string> fields = os::split(line.substr(0, tab), ' ');
      const auto mode = static_cast<unsigned>(std::stoul(fields.at(0), nullptr, 8));
      entries.push_back(entry_of(line.substr(tab + 1), mode, fields.at(2)));
    }
    return entries;
  }

  std::vector<Attributes> attributes(const std::vector<std::string>& paths) override {
    static const RE2 kAnswer(R"([^\x00]+\x00([^\x00]+)\x00([^\x00]*)\x00)", RE2::Latin1);
    if (paths.empty()) return {};
    std::vector<std::string> words = {"check-attr", "-z", "--stdin"};
    words.insert(words.end(), kConversionAttributes.begin(), kConversionAttributes.end());
    const std::string answers = git_.ask(words, receipts::join(paths, {"\0", 1}) + '\0');
    std::vector<Attributes> all(paths.size());
    re2::StringPiece rest(answers);
    std::string name;
    std::string value;
    for (std::size_t i = 0; RE2::Consume(&rest, kAnswer, &name, &value); ++i) {
      if (value != "unspecified") all.at(i / kConversionAttributes.size())[name] = value;
    }
    return all;
  }

  std::optional<std::string> blob(const Digest& id) override {
    Answer answer = git_.run({"cat-file", "blob", id_text(id, algorithm_of(*this))});
    return answer.succeeded ? std::optional(std::move(answer.output)) : std::nullopt;
  }

  [[nodiscard]] bool is_safe_after_checks() const override { return false; }

 private:
  Program git_;
  std::map<std::string, std::string> config_;
};

}  // namespace

std::unique_ptr<Reader> read_with_program(const fs::path& git, const Location& location,
                                          const Environment& env) {
  return std::make_unique<ProgramReader>(git, location, env);
}

}  // namespace verigate::runner::git
