#pragma once

#include <optional>
#include <string>
#include <vector>

#include "receipts/key.hpp"
#include "runner/base/names.hpp"

namespace verigate::runner {

struct LoadedKey {
  receipts::Key key;
  std::optional<fs::path> file;  ///< To be hidden from checks.
  bool machine_only = false;
};

/// The Ed25519 key in the state folder, which is made if there is none.
LoadedKey saved_key(const Environment& env);

/// The key in `file`, else in VERIGATE_KEY, else the saved one, else this machine's own, which is
/// made if need be.
LoadedKey signing_key(const std::optional<fs::path>& file, const Environment& env);

/// As signing_key, but with an empty secret if none has been made.
LoadedKey existing_key(const std::optional<fs::path>& file, const Environment& env);

/// Those in the files, else in VERIGATE_KEY and VERIGATE_PUBLIC_KEY, else the saved one and this
/// machine's own. There may be none.
std::vector<receipts::Key> verifying_keys(const std::vector<fs::path>& files,
                                          const std::vector<fs::path>& public_files,
                                          const Environment& env);

}  // namespace verigate::runner
