#include "sandbox/environment.hpp"

#include <unistd.h>

#include <array>
#include <string_view>

#include "sandbox/os/accounts.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox {

namespace fs = std::filesystem;

namespace {

/// The blank keeps a line that starts with '-' or '+' from being read as options.
std::string as_script(const std::string& line) {
  return (line.starts_with('-') || line.starts_with('+') ? " " : "") + line;
}

}  // namespace

Environment current_environment() {
  Environment environment;
  for (const char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::string value_of(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

std::vector<std::string> assignments(const Environment& environment) {
  std::vector<std::string> result;
  for (const auto& [name, value] : environment) result.emplace_back(name).append("=").append(value);
  return result;
}

std::optional<fs::path> home_of(const Environment& environment) {
  if (fs::path home = value_of(environment, "HOME"); home.is_absolute()) return home;
  constexpr std::size_t kHome = 5;
  const auto user = os::own_user();
  if (!user || !user->at(kHome).starts_with('/')) return std::nullopt;
  return user->at(kHome);
}

std::vector<fs::path> search_path(const Environment& environment) {
  const std::string path = environment.contains("PATH") ? environment.at("PATH") : kDefaultPath;
  std::vector<fs::path> folders;
  for (const std::string& entry : os::split(path, ':')) {
    if (entry.starts_with('/')) folders.emplace_back(entry);
  }
  return folders;
}

std::optional<fs::path> find_program(const std::string& name, const Environment& environment,
                                     const fs::path& untrusted) {
  for (const fs::path& folder : search_path(environment)) {
    fs::path program = folder / name;
    if (access(program.c_str(), X_OK) != 0) continue;
    const auto real = os::real_path(program);
    if (!real || fs::is_directory(*real) || os::is_within(*real, untrusted)) continue;
    if (!os::is_within(os::real_path(folder).value_or(folder), untrusted)) return program;
  }
  return std::nullopt;
}

std::vector<std::string> shell_words(const std::string& line, const Environment& environment,
                                     const fs::path& untrusted) {
  // Without pipefail a failure on the left of a pipe would pass, so look beyond an unusual PATH.
  auto bash = find_program("bash", environment, untrusted);
  if (!bash) bash = find_program("bash", {}, untrusted);
  if (bash) return {*bash, "-eo", "pipefail", "-c", as_script(line)};
  return {"/bin/sh", "-ec", as_script(line)};
}

std::vector<std::string> shell_words_in_image(const std::string& line) {
  constexpr const char* kChoice = R"sh(
    for bash in /bin/bash /usr/bin/bash /usr/local/bin/bash; do
      [ ! -x $bash ] || exec $bash -eo pipefail -c "$1"
    done
    (set -o pipefail) 2>/dev/null && exec /bin/sh -eo pipefail -c "$1"
    exec /bin/sh -ec "$1")sh";
  return {"/bin/sh", "-c", kChoice, "sh", as_script(line)};
}

}  // namespace verigate::sandbox
