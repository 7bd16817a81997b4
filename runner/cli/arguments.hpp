#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/gate/exec.hpp"
#include "runner/gate/run.hpp"
#include "runner/project/project.hpp"

namespace verigate::runner {

enum class Verb : std::uint8_t {
  kPrint,
  kRun,
  kVerify,
  kShow,
  kValidate,
  kFingerprint,
  kKeygen,
  kExec,
  kInit,
  kProbe,
  kDoctor,
  kAttach,
  kClassify
};

/// A command line. Its paths are as typed, but for the key of `run`.
struct Invocation {
  Verb verb = Verb::kPrint;
  std::string text;  ///< For kPrint: the help or the version.
  Selection selection;
  RunOptions run;
  ExecRequest exec;
  std::vector<fs::path> receipts;
  std::vector<fs::path> key_files;
  std::vector<fs::path> public_keys;
  std::optional<std::string> commit;
  std::optional<std::string> max_age;
  std::optional<std::string> command;  ///< To classify.
  bool list_rules = false;
  bool allow_local_ignores = false;
  bool notes = false;
  bool allow_unsandboxed = false;
  bool ed25519 = false;
  bool public_half = false;
  bool apparmor_profile = false;
  bool json = false;
};

/// Throws Failure for a command line that makes no sense.
Invocation parse_arguments(std::vector<std::string> words);

}  // namespace verigate::runner
