#include "sandbox/os/accounts.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <ranges>
#include <system_error>

#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/fd.hpp"
#include "sandbox/os/spawn.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::os {
namespace {

std::string ask_getent(const std::string& database, unsigned id) try {
  const Fd nothing = open_file("/dev/null", O_RDWR);
  Pipe output = make_pipe();
  const pid_t child = spawn("/usr/bin/getent", {"getent", database, std::to_string(id)}, {},
                            {nothing.get(), output.write.get(), nothing.get()});
  output.write = {};
  std::string text = read_all(output.read.get());
  wait_for(child);
  return text;
} catch (const std::system_error&) {
  return "";  // A host without it has no directory service either.
}

std::optional<Account> account_in(const std::string& database, unsigned id, std::size_t fields) {
  auto found = find_account(read_setting("/etc/" + database), id);
  if (!found) found = find_account(ask_getent(database, id), id);
  if (found) found->resize(fields);
  return found;
}

}  // namespace

std::optional<Account> find_account(std::string_view text, unsigned id) {
  for (const std::string& line : split(text, '\n')) {
    Account fields;
    for (const auto& field : std::views::split(line, ':'))
      fields.emplace_back(field.begin(), field.end());
    if (!line.starts_with('#') && fields.size() > 2 && fields[2] == std::to_string(id))
      return fields;
  }
  return std::nullopt;
}

std::optional<Account> own_user() { return account_in("passwd", geteuid(), 7); }

std::optional<Account> own_group() { return account_in("group", getegid(), 4); }

}  // namespace verigate::sandbox::os
