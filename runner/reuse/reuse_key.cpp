#include "runner/reuse/reuse_key.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <re2/re2.h>

#include "receipts/record_json.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/check/command.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

// Programs that scripts and build tools run, although no command in the matrix names them.
constexpr const char* kUsualTools = "sh cc c++ ld make cmake python3 node cargo rustc go java";

bool is_program(const fs::path& path) {
  return access(path.c_str(), X_OK) == 0 && !fs::is_directory(path);
}

/// A program's paths, size and ctime, which change if it is replaced. Empty if it is no program.
std::string identity_of(const fs::path& program) {
  const auto real = is_program(program) ? os::real_path(program) : std::nullopt;
  const auto status = real ? status_at(AT_FDCWD, *real) : std::nullopt;
  if (!status) return "";
  const Stamp stamp = Stamp::of(*status);
  return program.native() + '\0' + real->native() + '\0' + std::to_string(stamp.size) + " " +
         std::to_string(stamp.ctime.count()) + '\0';
}

/// Adds the program that each word of the command names, if it names one.
void add_programs(const sandbox::Command& command, std::set<std::string>& seen,
                  std::set<fs::path>& programs) {
  static const RE2 kWord(R"(([\w./+@-]+))");
  const std::string text =
      receipts::join({receipts::join(command.argv, " "), kUsualTools,
                      sandbox::value_of(command.env, "CC"), sandbox::value_of(command.env, "CXX")},
                     " ");
  const std::string path = sandbox::value_of(command.env, "PATH");
  re2::StringPiece rest(text);
  for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) {
    if (word.find('/') != std::string::npos) {
      programs.insert((command.cwd / word).lexically_normal());
    } else if (seen.insert(receipts::join({path, word}, "\n")).second) {
      const std::vector<std::string> folders = os::split(path, ':');
      const auto first = std::ranges::find_if(folders, [&](const std::string& folder) {
        return is_program(command.cwd / folder / word);
      });
      if (first != folders.end()) programs.insert((command.cwd / *first / word).lexically_normal());
    }
  }
}

}  // namespace

ReuseKey::ReuseKey(const Project& project, const Isolation& isolation, const Environment& env,
                   receipts::RunRecord record) {
  // An amended commit with the same files is the same run.
  record.commit.reset();
  record.dirty = false;
  record.started_at = {};
  record.matrix = {.digest = record.matrix.digest};
  // Hidden files outside the workspace, such as GITHUB_ENV's, have new names in every CI step.
  std::erase_if(record.policy.paths, [](const auto& rule) {
    return rule.second == "hidden" && !rule.first.starts_with('.');
  });
  utsname system{};
  uname(&system);
  receipts::Hasher hasher;
  const auto add = [&](const std::string& text) {
    hasher.add(std::to_string(text.size()) + " ").add(text);
  };
  add(to_json(record).dump());
  add(std::string(system.release) + " " + system.machine + " " + std::to_string(geteuid()) + " " +
      os::read_setting("/etc/os-release"));
  std::set<std::string> seen;
  std::set<fs::path> programs;
  for (const matrix::Check* check : project.selected_checks()) {
    sandbox::Command command = command_for(*check, project, isolation, env);
    // Here MAKEFLAGS holds only the job count, which must not prevent reuse.
    if (!check->pass_env.contains("MAKEFLAGS")) command.env.erase("MAKEFLAGS");
    for (const std::string& assignment : sandbox::assignments(command.env)) add(assignment);
    add_programs(command, seen, programs);
  }
  for (const fs::path& program : programs) {
    const auto inside = project.workspace.relative(program);
    if (!inside) add(identity_of(program));
    if (inside && isolation.baseline().snapshot.find(*inside) == nullptr)
      ignored_programs_.insert(program);
  }
  at_start_ = hasher.finish();
}

Digest ReuseKey::digest(const receipts::Key& key) const {
  std::string text = "verigate conditions " + at_start_.hex();
  for (const fs::path& program : ignored_programs_) text += identity_of(program);
  return receipts::hmac_sha256(key.secret(), text);
}

}  // namespace verigate::runner
