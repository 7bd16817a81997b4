#include "runner/clean/proof.hpp"

#include "runner/base/failure.hpp"
#include "runner/fingerprint/timestamps.hpp"

namespace verigate::runner {
namespace {

using namespace std::chrono_literals;

/// Whether an unchanged stamp proves unchanged bytes there.
bool stamps_suffice(int root) {
  const Stamp stamp = Stamp::at(root, "");
  return stamp.ctime % 1s != 0ns && StampTrust(root).covers(root, stamp);
}

/// For a file that git has just written, and whose bytes are not its blob's.
void require_conversion(const Baseline& baseline, const std::vector<std::string>& paths) {
  std::map<const Scope*, std::vector<std::string>> by_scope;
  for (const std::string& path : paths) {
    const Scope& scope = baseline.coverage.scope_of(path);
    if (!scope.repository.value().settings.auto_crlf)
      by_scope[&scope].push_back(path.substr(scope.folder.size()));
  }
  for (const auto& [scope, own] : by_scope) {
    const std::vector<git::Attributes> attributes = scope->repository->reader->attributes(own);
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (attributes.at(i).empty())
        throw Failure(ExitCode::kRefused,
                      "git checks out " + named(scope->folder + own[i]) +
                          " with other bytes than it has stored",
                      "Run 'git fsck', or clone the repository afresh.");
    }
  }
}

}  // namespace

std::optional<Baseline> prove(const Workspace& workspace, const Source& source, Items& items,
                              const Environment& env, const Progress& progress) {
  Baseline baseline = survey(workspace, env);
  std::vector<File>& files = baseline.snapshot.files;
  const bool is_trusted = stamps_suffice(baseline.root.get());
  Snapshot to_read;
  std::vector<std::pair<Item*, File*>> places;
  auto file = files.begin();
  for (Item& item : items) {
    if (!item.is_covered()) continue;
    if (file == files.end() || file->path != item.path) return std::nullopt;
    item.tracked = true;
    // No write can leave the stamp as it is: the gate has just set its time, to the nanosecond.
    item.settled = is_trusted;
    *file = item;  // NOLINT(cppcoreguidelines-slicing)
    if (!item.is_there || !is_trusted) {
      to_read.files.push_back(*file);
      places.emplace_back(&item, &*file);
    }
    ++file;
  }
  hash_files(baseline.tree(), to_read, {}, {.with_sha1 = true, .progress = progress});
  if (file != files.end() || to_read.files.size() != places.size() ||
      !baseline.snapshot.unreadable.empty())
    return std::nullopt;

  std::vector<std::string> converted;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto [item, covered] = places[i];
    const Content& content = to_read.files[i].content;
    if (content.stamp != item->content.stamp || (item->is_there && content.id != item->content.id))
      return std::nullopt;
    covered->content = item->content = content;
    if (!item->is_there &&
        content.id_in(source.parts[item->from].repository.algorithm()) != item->origin)
      converted.push_back(item->path);
  }
  require_conversion(baseline, converted);
  return baseline;
}

}  // namespace verigate::runner
