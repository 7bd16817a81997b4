#pragma once

#include <optional>
#include <string>
#include <vector>

#include "receipts/envelope.hpp"
#include "runner/names.hpp"

namespace verigate::runner {

struct LoadedKey {
  receipts::Key key;
  std::optional<fs::path> file;  ///< To be hidden from checks.
  bool machine_only = false;
};

/// 64 hex digits from the system's random source.
std::string generate_key();

/// The key in `file`, else in VERIGATE_KEY, else this machine's own, which is made if need be.
LoadedKey signing_key(const std::optional<fs::path>& file, const Environment& env);

/// As signing_key, but empty if none has been made. For hiding a key rather than using it.
LoadedKey existing_key(const std::optional<fs::path>& file, const Environment& env);

/// As signing_key, for any number of files. No key is ever made.
std::vector<receipts::Key> verifying_keys(const std::vector<fs::path>& files,
                                          const Environment& env);

}  // namespace verigate::runner
