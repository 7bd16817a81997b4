#include "runner/workspace/recollection.hpp"

#include "runner/workspace/timestamps.hpp"

namespace verigate::runner {

Recollection recollect(const Snapshot& snapshot) {
  Recollection known;
  known.files.reserve(snapshot.files.size());
  // A regular file is settled only on a filesystem whose stamps can be trusted.
  std::set<std::uint64_t> trusted_devices;
  for (const File& file : snapshot.files) {
    if (!file.settled) continue;
    known.files.push_back({file.path, &file.content});
    if (file.mode != git::Mode::kSymlink) trusted_devices.insert(file.content.stamp.device);
  }
  for (const Listed& folder : snapshot.listed) {
    if (!folder.entries.empty() && is_old_enough(folder.stamp, snapshot.listed_at) &&
        trusted_devices.contains(folder.stamp.device))
      known.folders[folder.path] = {folder.stamp, folder.entries};
  }
  return known;
}

}  // namespace verigate::runner
