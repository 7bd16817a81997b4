#include "sandbox/os/temporary_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "sandbox/os/paths.hpp"
#include "sandbox/os/remove.hpp"

namespace verigate::sandbox::os {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemplate = ".verigate-XXXXXX";
constexpr int kFolder = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

/// Empty if the folder is in use, somebody else's, or gone.
Fd lock(const fs::path& path) {
  Fd folder(open(path.c_str(), kFolder));
  struct stat status{};
  const bool ours = folder && flock(folder.get(), LOCK_EX | LOCK_NB) == 0 &&
                    fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
                    status.st_nlink > 0;
  return ours ? std::move(folder) : Fd();
}

/// If this fails, the next folder's maker tries again.
bool try_removing(const fs::path& path) {
  try {
    remove_tree(open_file(path.parent_path(), O_PATH).get(), path.filename());
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

void remove_abandoned(const fs::path& place,
                      const std::function<void(const fs::path&)>& last_look) {
  const Fd folder(open(place.c_str(), kFolder));
  if (!folder) return;
  for (const FolderEntry& entry : list_folder(folder.get())) {
    if (entry.name.size() != kTemplate.size() ||
        !entry.name.starts_with(kTemplate.substr(0, kTemplate.find('X'))))
      continue;
    if (const Fd held = lock(place / entry.name)) {
      last_look(place / entry.name);
      try_removing(place / entry.name);
    }
  }
}

TemporaryFolder::TemporaryFolder(const std::vector<fs::path>& places) {
  for (const fs::path& place : places) {
    if (const auto real = real_path(place); real && create_in(*real)) return;
  }
  throw_errno("create a temporary folder");
}

bool TemporaryFolder::create_in(const fs::path& place) {
  remove_abandoned(place, [](const fs::path&) {});
  // Another process may take a new folder for abandoned before it is locked.
  constexpr int kAttempts = 20;
  for (int attempt = 0; attempt < kAttempts && !lock_; ++attempt) {
    std::string name = place / kTemplate;
    if (mkdtemp(name.data()) == nullptr) return false;
    path_ = name;
    lock_ = lock(path_);
  }
  return static_cast<bool>(lock_);
}

TemporaryFolder::~TemporaryFolder() { try_removing(path_); }

}  // namespace verigate::sandbox::os
