// The helper is part of this library rather than a file beside it: there is nothing to install or
// find, and a command that rebuilds verigate cannot replace it.

#pragma once

#include <string_view>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {

std::string_view helper_bytes();
/// A file that holds them, and stays open for good.
const os::Fd& helper_image();

/// A file in memory that nobody can change.
os::Fd sealed_file(const char* name, std::string_view bytes, unsigned extra_flags = 0);

}  // namespace verigate::sandbox
