#include "runner/git/notes.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <set>

#include <Poco/String.h>

#include "receipts/json.hpp"
#include "receipts/receipt.hpp"
#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner::git {
namespace {

constexpr std::size_t kMaxReceipts = 256;

/// The blobs for each object. Git allows a note at several depths of the tree at once.
using Notes = std::map<std::string, std::vector<Digest>>;

/// By its own word. A receipt in a later format, or from the future, ranks between the rest and
/// other text.
std::chrono::sys_seconds start_of_run(const std::string& line) {
  auto start = std::chrono::sys_seconds::min();
  if (!line.starts_with('{')) return start;
  try {
    const receipts::Envelope envelope = receipts::read_envelope(line);
    start = {};
    const auto claimed = record_of(envelope).started_at;
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    return claimed <= now + std::chrono::hours(1) ? claimed : start;
  } catch (const receipts::Malformed&) {
    return start;
  }
}

void keep_latest(std::vector<std::string>& lines, std::size_t most) {
  if (lines.size() <= most) return;
  std::vector<std::pair<std::chrono::sys_seconds, std::string>> ranked;
  ranked.reserve(lines.size());
  for (std::string& line : lines) ranked.emplace_back(start_of_run(line), std::move(line));
  std::ranges::sort(ranked);
  lines.clear();
  for (auto& [start, line] : std::span(ranked).last(most)) lines.push_back(std::move(line));
}

Notes notes_in(Reader& reader, const std::optional<std::string>& commit) {
  Notes notes;
  if (!commit) return notes;
  for (Entry& entry : reader.files_of(*commit)) {
    std::erase(entry.path, '/');
    if ((entry.mode == Mode::kFile || entry.mode == Mode::kExecutable) &&
        entry.path.size() == commit->size() &&
        entry.path.find_first_not_of("0123456789abcdef") == std::string::npos)
      notes[entry.path].push_back(entry.id);
  }
  return notes;
}

std::vector<std::string> lines_in(Reader& reader, const std::vector<Digest>& blobs) {
  std::vector<std::string> texts;
  texts.reserve(blobs.size());
  for (const Digest& blob : blobs) texts.push_back(read_blob(reader, blob, kNotesRef));
  return merged_lines(texts);
}

Digest write_note(Reader& reader, const std::vector<std::string>& lines) {
  return reader.write_blob(receipts::join(lines, "\n") + "\n");
}

bool holds_all(const std::vector<std::string>& lines, const std::vector<std::string>& wanted) {
  return std::ranges::all_of(
      wanted, [&](const std::string& line) { return std::ranges::count(lines, line) > 0; });
}

/// In 256 folders, so that finding one note does not take reading the names of all.
std::string commit_notes(Reader& reader, const Notes& notes,
                         const std::optional<std::string>& parent) {
  NoteFolders folders;
  for (const auto& [object, blobs] : notes)
    folders[object.substr(0, 2)][object.substr(2)] =
        blobs.size() == 1 ? blobs.front() : write_note(reader, lines_in(reader, blobs));
  return reader.write_notes(folders, parent);
}

/// The notes of a repository, while no other verigate changes them.
class LockedNotes {
 public:
  LockedNotes(const Location& location, Reader& reader)
      : reader_(reader), lock_(open_folder(AT_FDCWD, location.common_dir)) {
    os::check(TEMP_FAILURE_RETRY(flock(lock_.get(), LOCK_EX)), "lock the notes");
    tip_ = reader.resolve(kNotesCommit);
  }

  [[nodiscard]] const std::optional<std::string>& tip() const { return tip_; }

  void replace(const std::string& commit) const try {
    if (commit != tip_) reader_.move_notes(tip_, commit);
  } catch (const std::runtime_error& error) {
    throw Failure(ExitCode::kGateFailed,
                  "cannot change " + named(kNotesRef) + ": " + receipts::one_line(error.what()),
                  "If another program was changing the notes, try again.");
  }

 private:
  Reader& reader_;
  os::Fd lock_;
  std::optional<std::string> tip_;
};

}  // namespace

std::vector<std::string> merged_lines(const std::vector<std::string>& notes) {
  std::vector<std::string> lines;
  std::set<std::string> seen = {""};
  for (const std::string& note : notes) {
    for (std::string& line : os::split(note, '\n')) {
      if (seen.insert(Poco::trimInPlace(line)).second) lines.push_back(std::move(line));
    }
  }
  keep_latest(lines, kMaxReceipts);
  return lines;
}

void attach_receipt(const Revision& revision, const receipts::Envelope& envelope) {
  std::string line = write_envelope(envelope);
  std::erase_if(line, [](char letter) { return letter == '\n' || letter == ' '; });
  Reader& reader = *revision.reader;
  const LockedNotes own(revision.location, reader);
  Notes notes = notes_in(reader, own.tip());
  bool is_new = false;
  for (const std::string& object : {revision.tree, revision.commit}) {
    std::vector<std::string> lines = lines_in(reader, notes[object]);
    if (holds_all(lines, {line})) continue;
    keep_latest(lines, kMaxReceipts - 1);
    lines.push_back(line);
    notes[object] = {write_note(reader, lines)};
    is_new = true;
  }
  if (is_new) own.replace(commit_notes(reader, notes, own.tip()));
}

std::vector<receipts::Evidence> attached_receipts(Reader& reader,
                                                  const std::vector<std::string>& objects) {
  std::vector<receipts::Evidence> evidence;
  std::set<std::string> seen;
  for (const std::string& object : objects) {
    for (std::string& line : merged_lines({reader.note(object)})) {
      if (seen.insert(line).second)
        evidence.push_back({"note " + std::to_string(evidence.size() + 1), std::move(line)});
    }
  }
  return evidence;
}

std::vector<receipts::Evidence> attached_receipts(const Revision& revision) {
  return attached_receipts(*revision.reader, {revision.tree, revision.commit});
}

NotesMerge merge_notes(const Location& location, Reader& reader,
                       const std::optional<std::string>& theirs) {
  const LockedNotes own(location, reader);
  if (own.tip() == theirs) return {};
  const Notes ours = notes_in(reader, own.tip());
  Notes all = notes_in(reader, theirs);
  NotesMerge merge = {.gained = std::ranges::any_of(
                          all, [&](const auto& note) { return !ours.contains(note.first); })};
  bool they_lack_some = false;
  for (const auto& [object, blobs] : ours) {
    const auto [note, is_only_ours] = all.emplace(object, blobs);
    they_lack_some = they_lack_some || is_only_ours;
    if (note->second == blobs) continue;
    const std::vector<std::string> their_lines = lines_in(reader, note->second);
    const std::vector<std::string> our_lines = lines_in(reader, blobs);
    const std::vector<std::string> lines =
        merged_lines({receipts::join(their_lines, "\n"), receipts::join(our_lines, "\n")});
    merge.gained = merge.gained || !holds_all(our_lines, lines);
    if (holds_all(their_lines, lines)) continue;
    note->second = {write_note(reader, lines)};
    they_lack_some = true;
  }
  if (they_lack_some) merge.to_send = commit_notes(reader, all, theirs);
  if (const auto tip = they_lack_some ? merge.to_send : theirs) own.replace(*tip);
  return merge;
}

}  // namespace verigate::runner::git
