#include "sandbox/layer_store.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "sandbox/os/paths.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAttribute = "user.verigate";

/// An upper layer may not lie in a lower one either.
bool is_in_use(const fs::path& place, const Policy& policy) {
  return access_of(policy, place) == Access::kWritable ||
         std::ranges::any_of(policy.paths, [&](const PathRule& rule) {
           return rule.access == Access::kThrowaway && os::is_within(place, rule.path);
         });
}

}  // namespace

bool memory_holds_layers() {
  static const bool kHolds = [] {
    const os::Fd file(memfd_create("verigate-trial", MFD_CLOEXEC));
    return fsetxattr(file.get(), kAttribute, "y", 1, 0) == 0;
  }();
  return kHolds;
}

bool holds_layers(const fs::path& folder) {
  const fs::path file = folder / "trial";
  const fs::path moved = folder / "moved";
  // Overlays and network filesystems take the attribute, but leave no whiteout.
  const bool holds =
      os::Fd(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)) &&
      setxattr(file.c_str(), kAttribute, "y", 1, 0) == 0 &&
      renameat2(AT_FDCWD, file.c_str(), AT_FDCWD, moved.c_str(), RENAME_WHITEOUT) == 0;
  unlink(file.c_str());
  unlink(moved.c_str());
  return holds;
}

LayerStore::LayerStore(const fs::path& place) : folder_({place}) {
  os::check(mkdir(path().c_str(), 0), "create", path().native());
  // The place may hand down a group that the sandbox does not know.
  os::check(chown(path().c_str(), geteuid(), getegid()) | chmod(path().c_str(), 0), "close",
            path().native());
}

std::unique_ptr<LayerStore> LayerStore::open(const Policy& policy) {
  for (const fs::path& place : {policy.layer_place, fs::path("/var/tmp"), fs::path("/tmp")}) {
    const auto real = place.empty() ? std::nullopt : os::real_path(place);
    if (!real || is_in_use(*real, policy)) continue;
    try {
      auto store = std::make_unique<LayerStore>(*real);
      if (holds_layers(store->folder_.path())) return store;
    } catch (const std::system_error&) {
      continue;
    }
  }
  return nullptr;
}

}  // namespace verigate::sandbox
