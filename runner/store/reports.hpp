#pragma once

#include <map>
#include <optional>
#include <string>

#include "receipts/record.hpp"
#include "runner/base/names.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::runner {

/// The files that a run leaves.
struct Reports {
  std::string receipt;
  std::string junit;
  receipts::Logs logs;
  std::optional<std::string> patch;
  std::optional<std::string> dotenv;
  /// By check: whole logs that are already on the disk as nameless files. `logs` may abridge them.
  std::map<std::string, os::Fd> long_logs;
};

}  // namespace verigate::runner
