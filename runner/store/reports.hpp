#pragma once

#include <optional>
#include <string>

#include "receipts/record.hpp"

namespace verigate::runner {

/// The files that a run leaves.
struct Reports {
  std::string receipt;
  std::string junit;
  receipts::Logs logs;
  std::optional<std::string> patch;
  std::optional<std::string> dotenv;
};

}  // namespace verigate::runner
