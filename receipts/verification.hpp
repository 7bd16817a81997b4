#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "receipts/caveats.hpp"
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
  kTooOld,
  kLocalIgnores,
  kNotClean,
  kWithheldVariable,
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

/// A key that a trusted matrix lists.
struct Signer {
  std::string name;
  Key key;
};

/// The name of the one who signed it.
std::optional<std::string> signer_of(const Envelope& envelope, const std::vector<Signer>& signers);

/// What the verifier has before it.
struct Expectation {
  /// For a commit, it is asked for only if a receipt does not name its tree. If it is empty, a
  /// receipt must.
  std::function<Digest()> fingerprint;
  std::optional<std::string> tree;
  Digest matrix;
  std::vector<std::string> checks;
  std::optional<std::string> backend;  ///< If the matrix demands one.
  std::vector<std::string> guarantees = {"path_rules", "no_network"};
  bool allow_unsandboxed = false;
  /// The verifier's own ignore rules from outside the tree. If empty, any will do.
  std::optional<std::map<std::string, Digest>> ignore_files;
  std::optional<std::chrono::milliseconds> max_age;
  std::chrono::system_clock::time_point now;
  bool clean = false;  ///< Only a clean run will do.
  /// For the files here: the tree that they make when committed. A checkout of it may have other
  /// bytes, such as other line endings.
  std::function<std::optional<std::string>()> tree_when_committed = [] { return std::nullopt; };
  std::vector<Signer> signers;  ///< They count beside the verifier's own keys.
  /// By check, the names of variables that it must have had.
  std::map<std::string, std::set<std::string>> variables;
};

struct SignOff {
  std::string signer;
  std::chrono::sys_seconds time;  ///< When the run ended.

  auto operator<=>(const SignOff&) const = default;
};

struct Decision {
  std::vector<Rejection> rejections;  ///< The evidence is accepted only if there is none.
  std::optional<Digest> fingerprint;  ///< Of the receipts that stand.
  Caveats caveats;                    ///< Likewise.
  std::vector<SignOff> sign_offs;     ///< Likewise, for those that a listed signer made.
};

/// Every one of the receipts must stand.
Decision verify(const std::vector<Evidence>& evidence, const std::vector<Key>& keys,
                const Expectation& expected);

/// For a store that also holds receipts for other keys and matrices: some must stand, and suffice.
Decision verify_some(const std::vector<Evidence>& evidence, const std::vector<Key>& keys,
                     const Expectation& expected);

}  // namespace verigate::receipts
