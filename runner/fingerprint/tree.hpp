#pragma once

#include <optional>
#include <string>
#include <vector>

namespace verigate::runner {

/// Which layers of a Tree have a part in a path.
struct Layers {
  bool upper = false;
  bool lower = true;
};

struct TreeEntry {
  std::string name;
  unsigned char type = 0;  ///< A DT_ value.
  Layers layers;
};

/// A folder, or an overlay's two layers read as a check would see them. The overlay itself exists
/// only inside a sandbox. It owns neither descriptor.
struct Tree {
  int lower = -1;
  int upper = -1;

  [[nodiscard]] Layers top() const { return {.upper = upper >= 0}; }
  [[nodiscard]] int layer(bool is_upper) const { return is_upper ? upper : lower; }

  /// `folder` is empty or ends in '/'. Both throw std::system_error.
  [[nodiscard]] std::vector<TreeEntry> list(const std::string& folder, Layers layers) const;
  [[nodiscard]] std::optional<TreeEntry> find(const std::string& folder, Layers layers,
                                              const std::string& name) const;
};

}  // namespace verigate::runner
