// A static program cannot load the host's modules for LDAP and the like, so these read the files in
// /etc and leave all else to the host's own getent.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace verigate::sandbox::os {

/// The fields of a line of /etc/passwd or /etc/group.
using Account = std::vector<std::string>;

/// The first entry in such a file's text whose third field is `id`.
std::optional<Account> find_account(std::string_view text, unsigned id);

std::optional<Account> own_user();
std::optional<Account> own_group();

}  // namespace verigate::sandbox::os
