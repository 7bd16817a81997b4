#include "runner/gate/conditions.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include <re2/re2.h>

#include "receipts/record_json.hpp"
#include "receipts/text.hpp"
#include "runner/gate/check_command.hpp"
#include "runner/store/files.hpp"
#include "sandbox/os/cgroups.hpp"

namespace verigate::runner {
namespace {

// Commands run these without naming them.
constexpr const char* kUsualTools = "sh cc c++ ld make cmake python3 node cargo rustc go java";

/// Each word of the text as PATH resolves it, with what would change if the program did. Programs
/// in the workspace are covered by the fingerprint, or else ignored.
std::string programs_in(const std::string& text, const sandbox::Command& command,
                        const fs::path& workspace, std::set<std::string>& seen) {
  static const RE2 kWord(R"(([\w./+@-]+))");
  const std::vector<fs::path> folders = sandbox::search_path(command.env);
  const std::string place =
      sandbox::value_of(command.env, "PATH") + '\0' + command.cwd.native() + '\0';
  std::string found;
  re2::StringPiece rest(text);
  for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) {
    if (!seen.insert(place + word).second) continue;
    for (const fs::path& folder :
         word.find('/') == std::string::npos ? folders : std::vector{command.cwd}) {
      const auto real =
          access((folder / word).c_str(), X_OK) == 0 ? os::real_path(folder / word) : std::nullopt;
      const auto status = real ? status_at(AT_FDCWD, *real) : std::nullopt;
      if (!status || !S_ISREG(status->st_mode)) continue;
      const Stamp stamp = Stamp::of(*status);
      if (!os::is_within(*real, workspace))
        found += word + '\0' + real->native() + '\0' + std::to_string(stamp.size) + " " +
                 std::to_string(stamp.ctime.count()) + '\0';
      break;
    }
  }
  return found;
}

}  // namespace

Digest conditions_of(const RunContext& context, const Stage& stage,
                     const std::vector<const matrix::Check*>& checks, receipts::RunRecord record,
                     const receipts::Key& key) {
  // An amended commit with the same files is the same run.
  record.commit.reset();
  record.dirty = false;
  record.started_at = {};
  record.matrix = {.digest = record.matrix.digest};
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
  for (const matrix::Check* check : checks) {
    const sandbox::Command command = command_for(*check, context.project, stage, context.env);
    for (const std::string& assignment : sandbox::assignments(command.env)) add(assignment);
    const std::string words = receipts::join(
        {receipts::join(command.argv, " "), kUsualTools, sandbox::value_of(command.env, "CC"),
         sandbox::value_of(command.env, "CXX")},
        " ");
    add(programs_in(words, command, context.project.workspace.root, seen));
  }
  return receipts::hmac_sha256(key.secret(), "verigate conditions " + hasher.finish().hex());
}

}  // namespace verigate::runner
