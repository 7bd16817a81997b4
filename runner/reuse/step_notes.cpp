#include "runner/reuse/step_notes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <thread>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/base/signals.hpp"
#include "runner/store/state.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

constexpr const char* kWorktreeNotes = "steps";
constexpr std::size_t kMaxWorktreeNotes = 4096;
constexpr const char* kStoredNote = "note";
constexpr const char* kStoredOutputs = "outputs";
constexpr std::size_t kMaxNoteBytes = std::size_t{64} << 20U;
// A note is its fields, its paths each after one of these marks, and the end, with NULs between.
constexpr char kOutput = '+';
constexpr char kLeftover = '?';
constexpr char kDotFolder = '.';
constexpr char kGiven = '$';
constexpr char kLink = '>';  // Alone, it says that the links are listed.
constexpr std::string_view kEnd = "end";

std::string encode(const StepNote& note) {
  std::vector<std::string> fields = {note.key.hex(),
                                     note.rests_on ? note.rests_on->hex() : "-",
                                     std::to_string(note.started.count()),
                                     note.made_at,
                                     note.tree.empty() ? "-" : note.tree,
                                     note.as_made ? note.as_made->hex() : "-"};
  for (const std::string& path : note.outputs) fields.push_back(kOutput + path);
  for (const std::string& path : note.leftovers) fields.push_back(kLeftover + path);
  for (const std::string& path : note.dot_folders) fields.push_back(kDotFolder + path);
  if (note.links) {
    fields.emplace_back(1, kLink);
    for (const fs::path& target : *note.links) fields.push_back(kLink + target.native());
  }
  if (note.given) fields.push_back(kGiven + note.given->hex());
  fields.emplace_back(kEnd);
  return receipts::join(fields, {"\0", 1});
}

std::optional<StepNote> read_note(const fs::path& file) {
  constexpr std::size_t kFields = 6;
  if (access(file.c_str(), R_OK) != 0) return std::nullopt;
  const std::vector<std::string> fields =
      os::split(read_regular(AT_FDCWD, file, kMaxNoteBytes).value_or(""), '\0');
  if (fields.size() <= kFields || fields.back() != kEnd) return std::nullopt;
  FileTime::rep started = 0;
  std::from_chars(fields[2].data(), std::to_address(fields[2].end()), started);
  StepNote note = {.key = receipts::parse_digest(fields[0]).value_or(Digest{}),
                   .rests_on = receipts::parse_digest(fields[1]),
                   .as_made = receipts::parse_digest(fields[5]),
                   .started = FileTime(started),
                   .made_at = fields[3],
                   .tree = fields[4]};
  for (const std::string& field : std::span(fields).subspan(kFields, fields.size() - kFields - 1)) {
    if (field.starts_with(kOutput)) note.outputs.push_back(field.substr(1));
    if (field.starts_with(kLeftover)) note.leftovers.push_back(field.substr(1));
    if (field.starts_with(kDotFolder)) note.dot_folders.push_back(field.substr(1));
    if (field.starts_with(kGiven)) note.given = receipts::parse_digest(field.substr(1));
    if (field.starts_with(kLink))
      (note.links ? *note.links : note.links.emplace()).insert(field.substr(1));
  }
  if (note.links) note.links->erase("");
  return note;
}

std::string name_of(const Workspace& real, const std::string& step) {
  return state_name(real.root / real.matrix_folder / step);
}

std::string name_of(const Workspace& real, const Digest& key) {
  return state_name(real.root / std::to_string(geteuid()) / key.hex());
}

/// Waits for the runs that are copying from it, and empties it.
KeptFolder claim_stored(const Workspace& real, const Digest& key) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    if (auto folder = KeptFolder::claim(real.state, kPrepared, name_of(real, key))) {
      folder->clear();
      return std::move(*folder);
    }
    throw_if_interrupted();
  }
}

}  // namespace

std::optional<StepNote> worktree_note(const Workspace& real, const std::string& step) {
  return real.state ? read_note(*real.state / kWorktreeNotes / name_of(real, step)) : std::nullopt;
}

void set_worktree_note(const Workspace& real, const std::string& step,
                       const std::optional<StepNote>& note) {
  const os::Fd folder = open_state(real.state, kWorktreeNotes);
  if (!note) return remove_tree(folder.get(), name_of(real, step));
  write_atomically(folder.get(), name_of(real, step), encode(*note), kPrivateFile);
  evict_oldest(folder.get(), kMaxWorktreeNotes);
}

fs::path outputs_in(const KeptFolder& folder) { return folder.path() / kStoredOutputs; }

std::optional<StoredStep> stored_step(const Workspace& real, const Digest& key) {
  auto folder = KeptFolder::borrow(real.state, kPrepared, name_of(real, key));
  auto note = folder ? read_note(folder->path() / kStoredNote) : std::nullopt;
  if (!note) return std::nullopt;
  return StoredStep{std::move(*note), std::move(*folder)};
}

void store_step(const Workspace& real, const StepNote& note, const fs::path& root) {
  const KeptFolder folder = claim_stored(real, note.key);
  const os::Fd outputs = make_folders(folder.fd(), kStoredOutputs, kOrdinaryFolder);
  std::vector<std::string> all = note.outputs;
  all.insert(all.end(), note.leftovers.begin(), note.leftovers.end());
  for (const std::string& output : all) {
    const auto [above, name] = place_of(output);
    move_entry(open_folder(AT_FDCWD, root / above).get(),
               make_folders(outputs.get(), above, kOrdinaryFolder).get(), name);
  }
  std::uint64_t bytes = 0;
  const std::vector<std::string> paths = list_tree(outputs.get(), "").value();
  for (const std::string& path : paths) bytes += Stamp::at(outputs.get(), path).size;
  write_atomically(folder.fd(), kStoredNote, encode(note), kPrivateFile);
  folder.keep(bytes);
}

void drop_stored_step(const Workspace& real, const Digest& key) {
  const bool is_stored = stored_step(real, key).has_value();
  if (is_stored) claim_stored(real, key);
}

}  // namespace verigate::runner
