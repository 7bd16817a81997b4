#include "sandbox/native/cache_content.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include <re2/re2.h>

namespace verigate::sandbox {

namespace fs = std::filesystem;

bool is_bookkeeping(const std::string& name) {
  static const RE2 kName(R"((?:.*\.)?lock|.*\.(?:db|sqlite3?)(?:-wal)?|\.git|trim\.txt)");
  return RE2::FullMatch(name, kName);
}

bool is_kept_in_order(const Listing& listing) {
  return std::ranges::any_of(listing, [](const os::FolderEntry& entry) {
    return entry.type == DT_REG && is_bookkeeping(entry.name);
  });
}

bool is_remade(const std::string& name) {
  return name == "editable" || name.starts_with("interpreter-v");
}

void copy_or_link(const fs::path& file, const fs::path& place) {
  constexpr std::size_t kMostBytes = std::size_t{16} << 20U;
  const os::Fd source(open(file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!source || fstat(source.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      std::cmp_greater(status.st_size, kMostBytes))
    return fs::create_symlink(file, place);
  os::write_all(os::open_file(place, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR).get(),
                os::read_all(source.get(), kMostBytes));
}

}  // namespace verigate::sandbox
