#include "sandbox/native/host_names.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "sandbox/native/doors.hpp"
#include "sandbox/os/accounts.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/split.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::sandbox {
namespace {

std::string in_lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::string with_line(const std::string& text, const std::string& line) {
  return line.empty() ? text
                      : text + (text.empty() || text.ends_with('\n') ? "" : "\n") + line + "\n";
}

std::string own_user_line() {
  const auto user = os::own_user();
  if (!user) return "";
  std::string line = user->front() + ":x";
  for (std::size_t field = 2; field < user->size(); ++field) line += ":" + user->at(field);
  return line;
}

std::string own_group_line() {
  const auto group = os::own_group();
  return group ? group->at(0) + ":x:" + group->at(2) + ":" : "";
}

template <typename Edit>
void replace(Policy& policy, const char* file, const Edit& edit) {
  const auto real = os::real_path(file);
  if (!real || access_of(policy, *real) != Access::kReadOnly) return;
  const std::string text = os::read_setting(*real);
  if (std::string edited = edit(text); edited != text)
    policy.paths.push_back(
        {.path = *real, .access = Access::kReplaced, .content = std::move(edited)});
}

}  // namespace

std::string hosts_on_loopback(std::string_view text, const std::string& name) {
  const std::string own = in_lower_case(name);
  std::string result;
  bool listed = false;
  while (!text.empty()) {
    std::string line(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(line.size());
    std::string entry = in_lower_case(line.substr(0, line.find('#')));
    std::ranges::replace_if(
        entry, [](unsigned char letter) { return std::isspace(letter) != 0; }, ' ');
    const std::vector<std::string> words = os::split(entry, ' ');
    if (std::ranges::count(words, own) > 0) {
      listed = true;
      // As Debian does, it takes an address that leaves 127.0.0.1 the name "localhost".
      if (!words[0].starts_with("127.") && words[0] != "::1")
        line.replace(entry.find(words[0]), words[0].size(), "127.0.1.1");
    }
    result += line;
  }
  return listed ? result : with_line(result, "127.0.0.1 " + name);
}

void keep_host_names(Policy& policy) {
  if (utsname system{}; policy.network != Network::kHost && uname(&system) == 0)
    replace(policy, "/etc/hosts", [&](const std::string& text) {
      return hosts_with_doors(hosts_on_loopback(text, system.nodename), policy, true);
    });
  replace(policy, "/etc/passwd", [&](std::string text) {
    if (policy.non_root && !os::find_account(text, init::kStandInId))
      text = with_line(text, "nobody:x:65534:65534::/nonexistent:/bin/false");
    return os::find_account(text, geteuid()) ? text : with_line(text, own_user_line());
  });
  replace(policy, "/etc/group", [](const std::string& text) {
    return os::find_account(text, getegid()) ? text : with_line(text, own_group_line());
  });
}

}  // namespace verigate::sandbox
