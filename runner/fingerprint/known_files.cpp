#include "runner/fingerprint/known_files.hpp"

#include "runner/fingerprint/timestamps.hpp"

namespace verigate::runner {

KnownFiles known_files_of(const Snapshot& snapshot) {
  KnownFiles known;
  known.files.reserve(snapshot.files.size());
  for (const File& file : snapshot.files) {
    if (file.settled) known.files.push_back({file.path, &file.content});
  }
  for (const Listed& folder : snapshot.listed) {
    if (!folder.entries.empty() && is_old_enough(folder.stamp, snapshot.listed_at))
      known.folders[folder.path] = {folder.stamp, folder.entries};
  }
  return known;
}

}  // namespace verigate::runner
