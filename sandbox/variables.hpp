#pragma once

#include <set>
#include <string>

#include "sandbox/environment.hpp"

namespace verigate::sandbox {

// Which variables a command may have.

/// Whether the name suggests a credential.
bool has_secret_name(const std::string& name);

/// The variables of `host` that are known to be harmless or are named in `also`.
Environment allowlisted(const Environment& host, const std::set<std::string>& also);

/// Those of them that say nothing of the host's programs and paths, and so hold in any image.
Environment allowlisted_for_image(const Environment& host, const std::set<std::string>& also);

/// `patterns`, with each that has a `*` replaced by the names in `host` that it matches. It matches
/// nothing that may be a credential, and nothing that says where a command is.
std::set<std::string> expand_names(const std::set<std::string>& patterns, const Environment& host);

/// Those that would be passed but for their values. A build may differ without them.
std::vector<std::string> withheld_variables(const Environment& host);

}  // namespace verigate::sandbox
