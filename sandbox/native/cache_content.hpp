// What a tool must be able to write, in a cache that it otherwise only reads.

#pragma once

#include <filesystem>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {

using Listing = std::vector<os::FolderEntry>;

/// A lock, an index or a marker, which a tool opens for writing before it reads its cache.
bool is_bookkeeping(const std::string& name);
/// Whether a folder has such a file.
bool is_kept_in_order(const Listing& listing);

/// An entry that uv writes deep into, and makes again with no network.
bool is_remade(const std::string& name);

/// Copies a regular file of up to 16 MiB to `place`, and links to anything else.
void copy_or_link(const std::filesystem::path& file, const std::filesystem::path& place);

}  // namespace verigate::sandbox
