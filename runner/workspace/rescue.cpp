#include "runner/workspace/rescue.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "receipts/text.hpp"
#include "runner/failure.hpp"
#include "runner/store/files.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

// A copy is made as `partial`, renamed to its date, and named by a file `unsettled-DATE` until it
// has been compared with the workspace.
constexpr const char* kPartial = "partial";
constexpr std::string_view kUnsettled = "unsettled-";

std::string folder_for(const Workspace& workspace) {
  return "rescue/" + state_name(workspace.root);
}

std::string new_name() {
  std::string time = receipts::format_time(
      std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
  std::erase(time, ':');
  return time + "-" + std::to_string(getpid());
}

bool same_bytes(const os::Fd& one, const os::Fd& other) {
  constexpr std::size_t kPiece = std::size_t{1} << 20U;
  while (true) {
    const std::string piece = os::read_all(one.get(), kPiece);
    if (piece != os::read_all(other.get(), kPiece)) return false;
    if (piece.empty()) return true;
  }
}

bool is_intact(int copy, int workspace, const std::string& path) {
  const auto saved = status_at(copy, path);
  const auto present = status_at(workspace, path);
  if (!saved || !present || git::mode_from(saved->st_mode) != git::mode_from(present->st_mode))
    return false;
  if (S_ISLNK(saved->st_mode)) return read_link(copy, path) == read_link(workspace, path);
  if (S_ISREG(saved->st_mode))
    return same_bytes(open_regular(copy, path), open_regular(workspace, path));
  const auto entries = os::list_folder(open_folder(copy, path).get());
  return std::ranges::all_of(entries, [&](const os::FolderEntry& entry) {
    return is_intact(copy, workspace, path + "/" + entry.name);
  });
}

bool is_needed(int folder, const std::string& name, const fs::path& workspace) {
  try {
    return status_at(folder, name) &&
           !is_intact(open_folder(folder, name).get(), open_folder(AT_FDCWD, workspace).get(), ".");
  } catch (const std::system_error&) {
    return true;
  }
}

fs::path copy_files(const Workspace& workspace, int root, const std::vector<const File*>& files) {
  const os::Fd folder = open_state(workspace.state, folder_for(workspace));
  const os::Fd copy = make_folders(folder.get(), kPartial, kPrivateFolder);
  for (const File* file : files) copy_entry(root, copy.get(), file->path);
  const std::string name = new_name();
  write_atomically(folder.get(), std::string(kUnsettled) + name, "", kPrivateFile);
  os::check(renameat(folder.get(), kPartial, folder.get(), name.c_str()), "rename the copy");
  return fs::read_symlink(folder.proc_path()) / name;
}

}  // namespace

Rescue save_uncommitted(const Workspace& workspace, const Survey& survey,
                        const Uncommitted& uncommitted) {
  std::vector<const File*> files;
  for (const auto& [path, how] : uncommitted) {
    if (const File* file = survey.baseline.find(path)) files.push_back(file);
  }
  // Small files first: they are the likeliest to be somebody's writing.
  std::ranges::sort(files, {}, [](const File* file) { return file->content.stamp.size; });
  std::uint64_t total = 0;
  const auto beyond = std::ranges::find_if(files, [&](const File* file) {
    return (total += file->content.stamp.size) > kMaxRescueBytes;
  });
  Rescue rescue;
  if (beyond != files.end()) {
    rescue.warning = "uncommitted files exceed 256 MiB, so there is no safety copy of " +
                     receipts::count_of(static_cast<std::size_t>(files.end() - beyond), "file") +
                     ", such as " + named(files.back()->path);
    files.erase(beyond, files.end());
  }
  try {
    if (!files.empty()) rescue.folder = copy_files(workspace, survey.root.get(), files);
    rescue.files = files.size();
  } catch (const std::system_error& error) {
    rescue.warning =
        "there is no safety copy of the uncommitted files: " + receipts::one_line(error.what());
  }
  return rescue;
}

std::vector<fs::path> settle_rescues(const Workspace& workspace) {
  std::vector<fs::path> kept;
  if (!workspace.state) return kept;
  const fs::path path = *workspace.state / folder_for(workspace);
  if (access(path.c_str(), W_OK) != 0) return kept;
  const os::Fd folder = open_folder(AT_FDCWD, path);
  remove_tree(folder.get(), kPartial);
  for (const os::FolderEntry& entry : os::list_folder(folder.get())) {
    if (!entry.name.starts_with(kUnsettled)) continue;
    const std::string name = entry.name.substr(kUnsettled.size());
    if (is_needed(folder.get(), name, workspace.root)) {
      kept.push_back(path / name);
    } else {
      remove_tree(folder.get(), name);
    }
    remove_tree(folder.get(), entry.name);
  }
  rmdir(path.c_str());
  return kept;
}

std::string restore_command(const fs::path& copy, const Workspace& workspace) {
  return receipts::one_line("cp -RP --remove-destination " +
                            receipts::shell_word(copy.native() + "/.") + " " +
                            receipts::shell_word(workspace.root.native()));
}

}  // namespace verigate::runner
