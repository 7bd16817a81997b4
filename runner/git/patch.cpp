#include "runner/git/patch.hpp"

#include <git2.h>

#include "runner/git/libgit2.hpp"

namespace verigate::runner::git {
namespace {

std::string_view bytes_of(const std::optional<Version>& version) {
  return version ? std::string_view(version->bytes) : "";
}

/// libgit2 diffs the bytes. Its header knows no modes and only SHA-1, so we write our own.
std::string body_of(const FileChange& change, bool binary) {
  git_diff_options options;
  require(git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION));
  options.flags = binary ? GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY : GIT_DIFF_FORCE_TEXT;
  const std::string_view before = bytes_of(change.before);
  const std::string_view after = bytes_of(change.after);
  const auto patch = make(git_patch_free, git_patch_from_buffers, before.data(), before.size(), "a",
                          after.data(), after.size(), "a", &options);
  git_buf buffer{};
  const Owned<git_buf> owner(&buffer, git_buf_dispose);
  require(git_patch_to_buf(&buffer, patch.get()));
  const std::string_view text(buffer.ptr, buffer.size);
  const std::size_t start = text.find(binary ? "\nGIT binary patch\n" : "\n@@ ");
  return start == std::string_view::npos ? "" : std::string(text.substr(start + 1));
}

/// Git's C-style quoting, where the name needs it.
std::string name_in_patch(const std::string& name) {
  std::string escaped;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const auto digit = [](int value) { return static_cast<char>('0' + value % 8); };
    const bool plain = byte >= ' ' && byte <= '~' && letter != '"' && letter != '\\';
    escaped += plain ? std::string(1, letter)
                     : std::string{'\\', digit(byte / 64), digit(byte / 8), digit(byte)};
  }
  return escaped == name && name.find(' ') == std::string::npos ? name : '"' + escaped + '"';
}

std::string id_of(const std::optional<Version>& version, receipts::Algorithm algorithm) {
  return id_text(version ? blob_id(version->bytes, algorithm) : Digest{}, algorithm);
}

std::string mode_lines(const FileChange& change) {
  const auto line = [](const char* label, const Version& version) {
    return label + std::string(octal(version.mode)) + "\n";
  };
  if (!change.before || !change.after) {
    return (change.before ? line("deleted file mode ", *change.before) : "") +
           (change.after ? line("new file mode ", *change.after) : "");
  }
  if (change.before->mode == change.after->mode) return "";
  return line("old mode ", *change.before) + line("new mode ", *change.after);
}

}  // namespace

bool is_binary(std::string_view bytes) { return bytes.find('\0') != std::string_view::npos; }

std::string hunks_of(const FileChange& change) { return body_of(change, false); }

std::string patch_of(const FileChange& change, receipts::Algorithm algorithm) {
  const auto& [path, before, after] = change;
  if (before && after && (before->mode == Mode::kSymlink) != (after->mode == Mode::kSymlink)) {
    return patch_of({path, before, std::nullopt}, algorithm) +
           patch_of({path, std::nullopt, after}, algorithm);
  }
  const std::string old_name = name_in_patch("a/" + path);
  const std::string new_name = name_in_patch("b/" + path);
  std::string text = "diff --git " + old_name + " " + new_name + "\n" + mode_lines(change);
  if (before && after && before->bytes == after->bytes) return text;
  text += "index " + id_of(before, algorithm) + ".." + id_of(after, algorithm);
  text += before && after && before->mode == after->mode
              ? " " + std::string(octal(after->mode)) + "\n"
              : "\n";
  const bool binary = is_binary(bytes_of(before)) || is_binary(bytes_of(after));
  const std::string body = body_of(change, binary);
  if (binary || body.empty()) return text + body;
  return text + "--- " + (before ? old_name : "/dev/null") + "\n+++ " +
         (after ? new_name : "/dev/null") + "\n" + body;
}

}  // namespace verigate::runner::git
