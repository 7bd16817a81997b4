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
};

/// By check: the logs that are already on the disk, as nameless files. They outrank the texts.
using WrittenLogs = std::map<std::string, os::Fd>;

}  // namespace verigate::runner
