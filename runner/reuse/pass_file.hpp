// One check's pass, as a signed file.

#pragma once

#include <variant>

#include "receipts/key.hpp"
#include "receipts/test_case.hpp"
#include "runner/base/files.hpp"

namespace verigate::runner {

inline constexpr std::size_t kMaxPassBytes = std::size_t{64} << 20U;
inline constexpr const char* kTooLargeToStore =
    "its logs and tests exceed 64 MiB, so they are not stored";

struct Pass {
  Digest key;
  FileTime started{};
  receipts::RunRecord run;        ///< That earned it, with this check alone.
  std::vector<std::string> logs;  ///< In the order of logs_of().
  std::vector<receipts::TestCase> tests;
  std::vector<std::string> leftovers;  ///< Some of the outermost ignored paths that it made.
  std::string doubt;                   ///< If not empty, why it cannot be carried.
  // The key's parts, to tell how another differs.
  std::string settings;
  std::string files;
  std::string conditions;
};

std::string write_pass(const Pass& pass, const receipts::Key& key);

enum class PassFault : std::uint8_t { kDamaged, kStranger };

/// Nothing is parsed before its signature has been checked.
std::variant<Pass, PassFault> read_pass(std::string_view bytes, const receipts::Key& key);

}  // namespace verigate::runner
