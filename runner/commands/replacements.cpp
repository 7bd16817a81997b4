#include <fcntl.h>

#include <Poco/String.h>

#include "runner/base/files.hpp"
#include "runner/commands/fixing.hpp"
#include "runner/workspace/apply.hpp"
#include "runner/workspace/exchange.hpp"

namespace verigate::runner {
namespace {

using receipts::Algorithm;

bool is_as_read(const std::optional<FileImage>& now, const File* read) {
  if (!now || read == nullptr) return !now && read == nullptr;
  const bool is_link = S_ISLNK(now->mode);
  return now->mode != 0 && is_link == (read->mode == git::Mode::kSymlink) &&
         (is_link || ((now->mode ^ read->permissions) & S_IXUSR) == 0) &&
         git::blob_id(now->bytes, Algorithm::kSha256) == read->content.id;
}

/// The user's own permissions stay, but for what the fixer did to the executable bit.
mode_t mode_after(const git::FileChange& change, const std::optional<FileImage>& present) {
  const git::Mode wanted = change.after.value().mode;
  const bool is_executable = wanted == git::Mode::kExecutable;
  if (wanted == git::Mode::kSymlink) return S_IFLNK | ACCESSPERMS;
  if (!present || !S_ISREG(present->mode)) {
    const mode_t mask = umask(0);
    umask(mask);
    return S_IFREG | ((is_executable ? kOrdinaryFolder : kOrdinaryFile) & ~mask);
  }
  constexpr mode_t kReadBits = 0444;
  constexpr mode_t kExecuteBits = 0111;
  if (change.before && change.before->mode == wanted) return present->mode;
  return is_executable ? present->mode | ((present->mode & kReadBits) >> 2U)
                       : present->mode & ~kExecuteBits;
}

std::string with_crlf(const std::string& text) { return Poco::replace(text, "\n", "\r\n"); }
std::string without_crlf(const std::string& text) { return Poco::replace(text, "\r\n", "\n"); }

/// A clean checkout may have had other line endings than the user's file. Any other difference is a
/// filter's doing, and what that took out or encoded would be lost.
void refuse_if_filtered(const Edit& edit, const std::string& present) {
  if (edit.began_with(present)) return;
  const std::string plain = without_crlf(present);
  if (edit.began_with(plain) || edit.began_with(with_crlf(plain))) return;
  throw Failure(ExitCode::kFailed,
                "a git filter makes " + named(edit.change.path) +
                    " differ in a clean checkout from your worktree, so nothing was applied",
                "Keep the fixer from that file, and run it on yours by hand.");
}

/// A file whose lines all end in CRLF keeps that, if only git took it away.
std::string bytes_after(const Edit& edit, const std::optional<FileImage>& present) {
  const std::string& after = edit.change.after.value().bytes;
  const bool had_crlf = present && !edit.began_with(present->bytes) &&
                        with_crlf(without_crlf(present->bytes)) == present->bytes;
  return had_crlf && after.find('\r') == std::string::npos ? with_crlf(after) : after;
}

}  // namespace

std::vector<Replacement> replacements_for(const Fixing& fixing, const Workspace& workspace) {
  const os::Fd root = open_folder(AT_FDCWD, workspace.root);
  std::vector<Replacement> files;
  std::vector<std::string> changed;
  for (const auto& [path, edit] : fixing.edits()) {
    const File* read = fixing.as_read(path);
    if ((read != nullptr) != edit.change.before.has_value())
      throw Failure(ExitCode::kFailed,
                    "a fixer changed " + named(path) +
                        ", which your worktree leaves out, so nothing was applied",
                    "Check it out, or keep the fixer from it with the check's 'inputs'.");
    Replacement& file = files.emplace_back(Replacement{
        path, image_at(root.get(), path, read != nullptr ? read->content.stamp.size : 0)});
    if (!is_as_read(file.before, read)) {
      changed.push_back(path);
      continue;
    }
    if (file.before) refuse_if_filtered(edit, file.before->bytes);
    if (edit.change.after)
      file.after = {mode_after(edit.change, file.before), bytes_after(edit, file.before)};
  }
  if (!changed.empty()) throw changed_meanwhile(changed);
  return files;
}

}  // namespace verigate::runner
