#pragma once

#include <filesystem>

#include "receipts/digest.hpp"
#include "sandbox/environment.hpp"
#include "sandbox/os/fd.hpp"

// Short names for what nearly every part of the runner uses.
namespace verigate::runner {

namespace fs = std::filesystem;
namespace os = sandbox::os;
using receipts::Digest;
using sandbox::Environment;

}  // namespace verigate::runner
