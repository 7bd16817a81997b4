// Asks the git program about repositories that the installed libgit2 cannot read.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <stdexcept>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/git/reader.hpp"
#include "sandbox/os/spawn.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner::git {
namespace {

os::Fd memory_file(std::string_view bytes) {
  os::Fd file(os::check(memfd_create("git", MFD_CLOEXEC), "create a memory file"));
  os::write_all(file.get(), bytes);
  os::check(lseek(file.get(), 0, SEEK_SET), "rewind a memory file");
  return file;
}

Environment environment_for(const Location& location, const Environment& host) {
  Environment env = host;
  std::erase_if(env, [](const auto& variable) {
    const std::string& name = variable.first;
    return name != "HOME" && name != "XDG_CONFIG_HOME" && !name.starts_with("GIT_CONFIG_");
  });
  // Naming the git directory also spares us the test for ownership.
  env.insert({{"GIT_DIR", location.git_dir},

              {"GIT_INDEX_FILE", location.index_file},
              {"GIT_OPTIONAL_LOCKS", "0"},
              {"GIT_NO_REPLACE_OBJECTS", "1"},
              {"GIT_NO_LAZY_FETCH", "1"},
              {"GIT_ALLOW_PROTOCOL", "none"}});
  if (location.root != location.git_dir) env["GIT_WORK_TREE"] = location.root;
  return env;
}

Entry entry_of(std::string path, unsigned mode, const std::string& id) {
  const auto digest = receipts::parse_digest(id);
  if (!digest) throw std::runtime_error("git printed an object id of an unknown kind");
  return {.path = std::move(path), .mode = mode_from(mode), .id = *digest};
}

class ProgramReader final : public Reader {
 public:
  ProgramReader(fs::path git, const Location& location, const Environment& env)
      : git_(std::move(git)), root_(location.root), env_(environment_for(location, env)) {
    for (const std::string& item : os::split(ask({"config", "--list", "-z"}), '\0')) {
      const std::size_t newline = item.find('\n');
      config_[item.substr(0, newline)] =
          newline == std::string::npos ? "true" : item.substr(newline + 1);
    }
  }

  std::optional<std::string> config(const std::string& key) override {
    return config_.contains(key) ? std::optional(config_.at(key)) : std::nullopt;
  }

  std::optional<std::string> head() override {
    const Answer answer = run({"rev-parse", "--quiet", "--verify", "HEAD"}, "");
    if (!answer.succeeded && answer.errors.empty()) return std::nullopt;
    const std::string id = output_of(answer);
    return id.substr(0, id.find('\n'));
  }

  std::optional<std::string> resolve(const std::string& name) override {
    const Answer answer = run({"rev-parse", "--quiet", "--verify", "--end-of-options", name}, "");
    return answer.succeeded ? std::optional(answer.output.substr(0, answer.output.find('\n')))
                            : std::nullopt;
  }

  std::string note(const std::string& object) override {
    return run({"notes", "--ref", kNotesRef, "show", object}, "").output;
  }

  void set_note(const std::string& object, const std::string& text) override {
    output_of(run({"-c", "user.name=" + config("user.name").value_or("verigate"), "-c",
                   "user.email=" + config("user.email").value_or("verigate@localhost"), "-c",
                   "core.hooksPath=/dev/null", "notes", "--ref", kNotesRef, "add", "--force",
                   "--file=-", object},
                  text));
  }

  std::vector<Entry> index() override {
    static const RE2 kEntry(
        R"((\d+) (\w+) (\d)\t([^\x00]+)\x00  ctime: (\d+):(\d+)\n.*\n.*ino: (\d+)\n.*\n  size: (\d+)\tflags: (\w+)\n)",
        RE2::Latin1);
    constexpr unsigned kAssumeUnchanged = 1U << 15U;
    constexpr unsigned kIntentToAdd = 1U << 29U;
    constexpr unsigned kSkipWorktree = 1U << 30U;
    const std::string listing = ask({"ls-files", "-z", "--stage", "--debug"});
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
    for (const std::string& line : os::split(ask({"ls-tree", "-r", "-z", commit}), '\0')) {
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
    const std::string answers = output_of(run(words, receipts::join(paths, {"\0", 1}) + '\0'));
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
    Answer answer = run({"cat-file", "blob", id_text(id, algorithm_of(*this))}, "");
    return answer.succeeded ? std::optional(std::move(answer.output)) : std::nullopt;
  }

  [[nodiscard]] bool is_safe_after_checks() const override { return false; }

 private:
  struct Answer {
    bool succeeded = false;
    std::string output;
    std::string errors;
  };

  static std::string output_of(Answer answer) {
    if (answer.succeeded) return std::move(answer.output);
    throw std::runtime_error("git says: " + answer.errors.substr(0, answer.errors.find('\n')));
  }

  [[nodiscard]] std::string ask(const std::vector<std::string>& words) const {
    return output_of(run(words, ""));
  }

  [[nodiscard]] Answer run(std::vector<std::string> words, std::string_view input) const {
    // The file system monitor is the one program that these commands would start.
    words.insert(words.begin(), {"git", "-C", root_, "-c", "core.fsmonitor="});
    const os::Fd errors = memory_file("");
    os::Pipe output = os::make_pipe();
    const pid_t child = os::spawn(git_, words, sandbox::assignments(env_),
                                  {memory_file(input).get(), output.write.get(), errors.get()});
    output.write = {};
    Answer answer = {.output = os::read_all(output.read.get())};
    answer.succeeded = os::wait_for(child) == 0;
    os::check(lseek(errors.get(), 0, SEEK_SET), "rewind a memory file");
    answer.errors = os::read_all(errors.get());
    return answer;
  }

  fs::path git_;
  fs::path root_;
  Environment env_;
  std::map<std::string, std::string> config_;
};

}  // namespace

std::unique_ptr<Reader> read_with_program(const fs::path& git, const Location& location,
                                          const Environment& env) {
  return std::make_unique<ProgramReader>(git, location, env);
}

}  // namespace verigate::runner::git
