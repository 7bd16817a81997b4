#include "runner/reuse/output_stamps.hpp"

#include <fcntl.h>

#include <algorithm>
#include <system_error>

#include <re2/re2.h>

#include "runner/base/signals.hpp"

namespace verigate::runner {

std::optional<Digest> stamp_outputs(const fs::path& root, const StepNote& pass,
                                    const Patterns& patterns) try {
  static const RE2 kCache(R"(/(?:__pycache__|\.cache|\.tmp|\.vite[\w-]*)/$)", RE2::Latin1);
  const auto counts = [&](const std::string& path) {
    throw_if_interrupted();
    return !patterns.exclude(path) && !RE2::PartialMatch(path, kCache);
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
