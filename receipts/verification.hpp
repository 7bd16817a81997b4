#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "receipts/envelope.hpp"
#include "receipts/record.hpp"

namespace verigate::receipts {

enum class Objection : std::uint8_t {
  kMissing,
  kMalformed,
  kSignature,
  kFailedRun,
  kOtherWorkspace,
  kOtherMatrix,
  kNoSandbox,
  kChecksNotCovered,
};
std::span<const std::string_view> names_of(Objection /*type*/);

struct Rejection {
  Objection objection = Objection::kMalformed;
  std::string receipt;  ///< Empty if it concerns the receipts together.
  std::string problem;
  std::string remedy;
};

struct Evidence {
  std::string name;
  std::optional<std::string> bytes;  ///< Empty if it could not be read.
};

/// What the verifier has before it.
struct Expectation {
  Digest fingerprint;
  Digest matrix;
  std::vector<std::string> checks;
  std::optional<std::string> backend;  ///< If the matrix demands one.
  bool network_blocked = true;
  bool allow_unsandboxed = false;
};

/// Every ground for refusing the evidence. It is accepted only if there is none.
std::vector<Rejection> verify(const std::vector<Evidence>& evidence, const std::vector<Key>& keys,
                              const Expectation& expected);

}  // namespace verigate::receipts
