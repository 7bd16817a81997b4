#include "sandbox/native/host_names.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "sandbox/native/doors.hpp"
#include "sandbox/os/cgroups.hpp"
#include "sandbox/os/split.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::sandbox {
namespace {

/// A directory's group can have thousands of members.
constexpr std::size_t kEntryBytes = std::size_t{1} << 20U;

std::string in_lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

std::string with_line(const std::string& text, const std::string& line) {
  return line.empty() ? text
                      : text + (text.empty() || text.ends_with('\n') ? "" : "\n") + line + "\n";
}

/// In both files, the third field is the id.
bool lists_id(const std::string& text, unsigned id) {
  return std::ranges::any_of(os::split(text, '\n'), [&](const std::string& line) {
    const std::size_t before = line.find(':', line.find(':') + 1);
    return line.substr(before + 1).starts_with(std::to_string(id) + ":");
  });
}

std::string own_user_line() {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> buffer(kEntryBytes);
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return "";
  return std::string(entry.pw_name) + ":x:" + std::to_string(entry.pw_uid) + ":" +
         std::to_string(entry.pw_gid) + ":" + entry.pw_gecos + ":" + entry.pw_dir + ":" +
         entry.pw_shell;
}

std::string own_group_line() {
  group entry{};
  group* found = nullptr;
  std::vector<char> buffer(kEntryBytes);
  getgrgid_r(getegid(), &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? ""
                          : std::string(entry.gr_name) + ":x:" + std::to_string(entry.gr_gid) + ":";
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
    if (policy.non_root && !lists_id(text, init::kStandInId))
      text = with_line(text, "nobody:x:65534:65534::/nonexistent:/bin/false");
    return lists_id(text, geteuid()) ? text : with_line(text, own_user_line());
  });
  replace(policy, "/etc/group", [](const std::string& text) {
    return lists_id(text, getegid()) ? text : with_line(text, own_group_line());
  });
}

}  // namespace verigate::sandbox
