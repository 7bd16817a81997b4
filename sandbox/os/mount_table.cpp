#include "sandbox/os/mount_table.hpp"

#include <fcntl.h>

#include "sandbox/os/fd.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox::os {
namespace {

/// The kernel writes blanks and backslashes in these paths as three octal digits.
std::string unescape(const std::string& field) {
  std::string path;
  for (std::size_t i = 0; i < field.size(); ++i) {
    if (field[i] == '\\') {
      path += static_cast<char>(std::stoi(field.substr(i + 1, 3), nullptr, 8));
      i += 3;
    } else {
      path += field[i];
    }
  }
  return path;
}

}  // namespace

std::vector<MountEntry> mount_table() {
  const Fd file = open_file("/proc/self/mountinfo", O_RDONLY);
  std::vector<MountEntry> table;
  for (const std::string& line : split(read_all(file.get()), '\n')) {
    const std::vector<std::string> fields = split(line, ' ');
    table.push_back({.root = unescape(fields.at(3)),
                     .point = unescape(fields.at(4)),
                     .type = split(line.substr(line.find(" - ")), ' ').at(1),
                     .options = fields.back()});
  }
  return table;
}

}  // namespace verigate::sandbox::os
