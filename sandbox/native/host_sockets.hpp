#pragma once

#include <filesystem>
#include <set>

namespace verigate::sandbox {

/// The real paths of the unix sockets that the host offers now. Neither a read-only mount nor a
/// network namespace stops a connection to one.
std::set<std::filesystem::path> host_sockets();

}  // namespace verigate::sandbox
