#include "runner/reuse/output_stamps.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "runner/base/signals.hpp"

namespace verigate::runner {

std::vector<std::string> new_dot_folders(const fs::path& root, const StepNote& pass) {
  std::vector<std::string> found;
  for (const std::string& output : pass.outputs) {
    const fs::path folder = root / output;
    if (!output.ends_with('/') || access(folder.c_str(), R_OK | X_OK) != 0) continue;
    for (const std::string& name : entries_in(AT_FDCWD, folder)) {
      const std::string path = output + name;
      if (name.starts_with('.') && name.ends_with('/') &&
          std::ranges::count(pass.dot_folders, path) == 0)
        found.push_back(path);
    }
  }
  return found;
}

std::optional<Digest> stamp_outputs(const fs::path& root, const StepNote& pass,
                                    const Patterns& patterns) try {
  const std::vector<std::string> caches = new_dot_folders(root, pass);
  const auto counts = [&](const std::string& path) {
    throw_if_interrupted();
    return !patterns.exclude(path) && !path.ends_with("/__pycache__/") &&
           std::ranges::count(caches, path) == 0;
  };
  const os::Fd folder = open_folder(AT_FDCWD, root);
  receipts::Hasher hasher;
  for (const std::string& output : pass.outputs) {
    std::vector<std::string> paths = {output};
    if (output.ends_with('/')) paths = list_tree(folder.get(), output, SIZE_MAX, counts).value();
    std::ranges::sort(paths);
    for (const std::string& path : paths) {
      if (path.ends_with('/') || patterns.exclude(path)) continue;
      Stamp stamp = Stamp::at(folder.get(), path);
      if (stamp.ctime < pass.started) return std::nullopt;
      // pnpm and uv link these files into other projects, which changes the ctime.
      stamp.ctime = {};
      stamp.device = 0;
      hasher.add(path + '\0').add({reinterpret_cast<const char*>(&stamp), sizeof stamp});
    }
  }
  return hasher.finish();
} catch (const std::system_error&) {
  return std::nullopt;
}

}  // namespace verigate::runner
