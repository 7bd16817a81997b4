#include "sandbox/os/remove.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "sandbox/os/fd.hpp"

namespace verigate::sandbox::os {
namespace {

Fd open_folder(int parent, const std::string& name) {
  return open_at(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

bool remove_file(int folder, const std::string& name) {
  if (unlinkat(folder, name.c_str(), 0) == 0 || errno == ENOENT) return true;
  if (errno != EISDIR) throw_errno("remove " + name);
  return false;
}

}  // namespace

void remove_tree(int folder, const std::string& name) {
  // One descriptor moves down and up again, so depth costs neither descriptors nor stack.
  struct Level {
    std::string name;
    std::vector<FolderEntry> entries;
  };
  std::vector<Level> levels = {{.entries = {{.name = name}}}};
  Fd current = open_folder(folder, ".");
  while (levels.size() > 1 || !levels.back().entries.empty()) {
    if (levels.back().entries.empty()) {
      current = open_folder(current.get(), "..");
      check(unlinkat(current.get(), levels.back().name.c_str(), AT_REMOVEDIR), "remove", name);
      levels.pop_back();
      continue;
    }
    const std::string next = std::move(levels.back().entries.back().name);
    levels.back().entries.pop_back();
    if (remove_file(current.get(), next)) continue;
    fchmodat(current.get(), next.c_str(), S_IRWXU, 0);
    current = open_folder(current.get(), next);
    levels.push_back({.name = next, .entries = list_folder(current.get())});
  }
}

}  // namespace verigate::sandbox::os
