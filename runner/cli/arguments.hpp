#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runner/commands/commands.hpp"
#include "runner/gate/gate.hpp"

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

/// A command line. The paths of keys and receipts are absolute; the selection's are as typed.
struct Invocation {
  Verb verb = Verb::kPrint;
  std::string text;  ///< For kPrint: the help or the version.
  Selection selection;
  RunOptions run;
  ExecRequest exec;
  ReceiptQuery query;
  Trust trust;
  std::optional<std::string> command;  ///< To classify.
  bool list_rules = false;
  bool ed25519 = false;
  bool public_half = false;
  bool apparmor_profile = false;
  bool json = false;
};

/// Throws Failure for a command line that makes no sense.
Invocation parse_arguments(std::vector<std::string> words);

}  // namespace verigate::runner
