#include "sandbox/system_links.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <map>
#include <mutex>

#include <climits>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox {
namespace {

/// Whether a symlink's chain stays among the system's own files.
bool stays_in_system(int folder, const char* link, bool is_alternative = false) {
  std::array<char, PATH_MAX> buffer;
  const ssize_t size = readlinkat(folder, link, buffer.data(), buffer.size() - 1);
  if (size < 0) return true;
  buffer.at(static_cast<std::size_t>(size)) = '\0';
  const std::string_view target = buffer.data();
  if (!is_alternative && target.starts_with("/etc/alternatives/"))
    return stays_in_system(folder, buffer.data(), true);
  return !target.starts_with("/usr/local") && !target.starts_with("../../") &&
         (!target.starts_with('/') || target.starts_with("/usr/") || target.starts_with("/bin/") ||
          target.starts_with("/lib/"));
}

std::string changed_at(const std::string& folder) {
  struct stat status{};
  stat(folder.c_str(), &status);
  return std::to_string(status.st_ctim.tv_sec) + "." + std::to_string(status.st_ctim.tv_nsec);
}

}  // namespace

std::vector<std::string> links_out_of_system(const std::string& folder) {
  struct Answer {
    std::string times;
    std::vector<std::string> names;
  };
  static std::mutex mutex;
  static std::map<std::string, Answer> answers;
  const std::scoped_lock lock(mutex);
  Answer& kept = answers[folder];
  Answer fresh = {changed_at(folder) + " " + changed_at("/etc/alternatives")};
  if (kept.times == fresh.times) return kept.names;
  const os::Fd opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened) return {};
  for (const auto& [name, type] : os::list_folder(opened.get())) {
    if (type == DT_LNK && !stays_in_system(opened.get(), name.c_str())) fresh.names.push_back(name);
  }
  kept = fresh;
  return fresh.names;
}

}  // namespace verigate::sandbox
