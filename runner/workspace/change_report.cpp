#include "runner/workspace/change_report.hpp"

#include <fcntl.h>

#include <algorithm>
#include <system_error>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/signals.hpp"
#include "runner/git/patch.hpp"
#include "runner/redaction/redactor.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

using receipts::Algorithm;
using receipts::Tone;

constexpr std::uint64_t kMaxDiffedBytes = std::uint64_t{2} << 20U;
constexpr std::uint64_t kMaxPatchedBytes = std::uint64_t{128} << 20U;
constexpr std::size_t kMaxDiffFiles = 20;
constexpr std::size_t kMaxLinesPerFile = 40;
constexpr std::size_t kMaxDiffLines = 120;
constexpr std::size_t kMaxLineBytes = 200;

/// Empty unless the bytes have the file's hash: a check may have altered the place they came from.
std::optional<git::Version> version_from(std::optional<std::string> bytes, const File& file) {
  if (!bytes || git::blob_id(*bytes, Algorithm::kSha256) != file.content.id) return std::nullopt;
  return git::Version{.mode = file.mode, .bytes = std::move(*bytes)};
}

std::optional<git::Version> version_in(int folder, const File& file) {
  try {
    const bool is_link = file.mode == git::Mode::kSymlink;
    return version_from(is_link ? read_link(folder, file.path)
                                : read_regular(folder, file.path, file.content.stamp.size),
                        file);
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::optional<git::Version> earlier_version(const Guard& guard,
                                            const std::optional<fs::path>& rescued,
                                            const File& file) {
  const Baseline& baseline = guard.baseline();
  if (auto real = version_in(baseline.root.get(), file)) return real;
  const fs::path& other = rescued ? *rescued : guard.workspace().real_root();
  if (auto copy = version_in(os::open_exact(AT_FDCWD, other.native()).get(), file)) return copy;
  const auto& repository = baseline.coverage.scope_of(file.path).repository;
  if (!repository || !repository->reader->is_safe_after_checks()) return std::nullopt;
  return version_from(repository->reader->blob(file.content.id_in(repository->settings.algorithm)),
                      file);
}

std::uint64_t size_of(const Guard& guard, const std::string& path) {
  const auto size = [](const File* file) { return file == nullptr ? 0 : file->content.stamp.size; };
  return size(guard.baseline().snapshot.find(path)) + size(guard.latest().find(path));
}

/// Empty if the new version cannot be read.
std::optional<Edit> edit_of(const Guard& guard, const std::optional<fs::path>& rescued,
                            const receipts::Change& change) {
  const File* before = guard.baseline().snapshot.find(change.path);
  const File* after = guard.latest().find(change.path);
  if (change.unreadable || (before == nullptr && after == nullptr)) return std::nullopt;
  Edit edit = {{.path = change.path}};
  if (after != nullptr) {
    edit.change.after = version_in(guard.tree().layer(after->in_upper_layer), *after);
    if (!edit.change.after) return std::nullopt;
  }
  if (before != nullptr) {
    auto old = earlier_version(guard, rescued, *before);
    edit.old_id = before->content.id;
    edit.has_old_bytes = old.has_value();
    edit.change.before = std::move(old).value_or(git::Version{.mode = before->mode});
  }
  return edit;
}

/// Redacts each side whole, since a hunk can show the middle of a key without its header.
std::vector<std::string> diff_lines(git::FileChange change, const SecretFinder& secrets) {
  for (auto* side : {&change.before, &change.after}) {
    if (!*side) continue;
    if (git::is_binary((*side)->bytes)) return {"(binary content)"};
    (*side)->bytes = redacted(secrets, receipts::printable((*side)->bytes));
  }
  return os::split(git::hunks_of(change), '\n');
}

std::string painted(const std::string& line, receipts::Style style) {
  const std::size_t size = receipts::character_start(line, kMaxLineBytes);
  const std::string text = line.substr(0, size) + (size < line.size() ? "..." : "");
  if (line.starts_with(' ')) return text + "\n";
  const Tone edit = line.starts_with('+') ? Tone::kGood : Tone::kBad;
  return style.paint(line.starts_with('+') || line.starts_with('-') ? edit : Tone::kFaint, text) +
         "\n";
}

std::string diff_of(const Guard& guard, const std::optional<fs::path>& rescued,
                    const SecretFinder& secrets, receipts::Style style) {
  const std::vector<receipts::Change>& changes = guard.last().difference.changes;
  std::string text;
  std::size_t room = kMaxDiffLines;
  for (const receipts::Change& change :
       std::span(changes).first(std::min(changes.size(), kMaxDiffFiles))) {
    if (room == 0) return text + "(more files not shown)\n";
    const auto edit = size_of(guard, change.path) <= kMaxDiffedBytes
                          ? edit_of(guard, rescued, change)
                          : std::nullopt;
    const std::vector<std::string> lines = edit && edit->has_old_bytes
                                               ? diff_lines(edit->change, secrets)
                                               : std::vector<std::string>();
    if (lines.empty()) continue;
    text +=
        style.paint(Tone::kStrong, "--- " + receipts::one_line(redacted(secrets, change.path))) +
        "\n";
    const std::size_t shown = std::min({lines.size(), kMaxLinesPerFile, room});
    for (const std::string& line : std::span(lines).first(shown)) text += painted(line, style);
    if (shown < lines.size())
      text += "(" + receipts::count_of(lines.size() - shown, "more line") + " not shown)\n";
    room -= shown;
  }
  return text;
}

/// A patch cannot be redacted and still apply, so one that would bring a new secret is withheld.
bool adds_a_secret(const Edit& edit, const Workspace& workspace, const SecretFinder& secrets) {
  const git::FileChange& change = edit.change;
  if (!change.after) return false;
  const std::string after = receipts::printable(change.after->bytes);
  std::string before = change.before ? receipts::printable(change.before->bytes) : "";
  if (!edit.has_old_bytes)
    before = receipts::printable(
        read_regular(AT_FDCWD, workspace.real_root() / change.path, kMaxPatchedBytes).value_or(""));
  const auto is_new = [&](std::string_view text) {
    return after.find(text) != std::string::npos && before.find(text) == std::string::npos;
  };
  return is_new("PRIVATE KEY-----") ||
         std::ranges::any_of(secrets.find(after), [&](SecretFinder::Span span) {
           return is_new(std::string_view(after).substr(span.begin, span.end - span.begin));
         });
}

ChangeReport report_with_patch(const Guard& guard, const SecretFinder& secrets) {
  const auto& repository = guard.baseline().coverage.scopes.at("").repository;
  const auto& original = guard.workspace().original;
  const Snapshot* all = original && original->is_veiled ? original->unseen.value().all : nullptr;
  ChangeReport report = {.is_of_a_part = all != nullptr};
  std::uint64_t total = 0;
  for (const receipts::Change& change : guard.last().difference.changes) {
    const auto name = [&] { return named(redacted(secrets, change.path)); };
    if (all != nullptr && change.kind == receipts::ChangeKind::kAdded &&
        all->find(change.path) != nullptr)
      return {.why_no_patch =
                  name() +
                  " is a covered file that the check could not see. Add it to its 'inputs'."};
    if (stop_signal() != 0) return {.why_no_patch = "the run was interrupted"};
    total += size_of(guard, change.path);
    if (total > kMaxPatchedBytes) return {.why_no_patch = "the changed files exceed 128 MiB"};
    auto edit = edit_of(guard, std::nullopt, change);
    if (!edit || !edit->has_old_bytes)
      report.why_no_patch = "the change to " + name() + " cannot be put in a patch";
    if (!edit) return {.why_no_patch = report.why_no_patch};
    if (adds_a_secret(*edit, guard.workspace(), secrets))
      return {.why_no_patch = "the check wrote a secret to " + name()};
    report.edits[change.path] = std::move(*edit);
  }
  report.patch =
      patch_of(report.edits, repository ? repository->settings.algorithm : Algorithm::kSha1);
  return report;
}

}  // namespace

std::optional<std::string> patch_of(const Edits& edits, Algorithm algorithm) {
  std::string deletions;  // One may clear the way for a file or folder of the same name.
  std::string others;
  for (const auto& [path, edit] : edits) {
    if (!edit.has_old_bytes) return std::nullopt;
    (edit.change.after ? others : deletions) += git::patch_of(edit.change, algorithm);
  }
  return deletions + others;
}

ChangeReport report_changes(const Guard& guard, const std::optional<fs::path>& rescued,
                            const SecretFinder& secrets, receipts::Style style) {
  if (guard.last().difference.changes.empty() || guard.last().changed_outside ||
      guard.last().git_moved)
    return {};
  ChangeReport report = guard.is_private() ? report_with_patch(guard, secrets) : ChangeReport{};
  report.diff = diff_of(guard, rescued, secrets, style);
  return report;
}

}  // namespace verigate::runner
