#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sandbox/os/fd.hpp"

// The upper layers of throwaway overlays.
namespace verigate::sandbox::init {

struct Layer {
  os::Fd upper;
  os::Fd work;
};

/// A new one in `store`, a folder on the host's disk. Empty if it cannot be made.
std::optional<Layer> layer_on_disk(const std::string& store, mode_t mode);

/// The room that all of those take now.
std::uint64_t bytes_in_disk_layers();

/// Copies these entries, parents first, as our own. One that cannot be copied is left out.
void copy_ahead(const os::Fd& lower, const os::Fd& upper, const std::vector<std::string>& paths);

}  // namespace verigate::sandbox::init
