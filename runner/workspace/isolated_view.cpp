#include "runner/workspace/isolated_view.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/signals.hpp"
#include "runner/store/state.hpp"
#include "sandbox/layer_store.hpp"

namespace verigate::runner {
namespace {

constexpr const char* kViews = "views";

/// The owner must always be able to fill and empty the copy.
void copy_folder_mode(int from, int to, const std::string& folder) {
  const os::Fd copy = make_folders(to, folder, kPrivateFolder);
  const auto status = status_at(from, folder);
  if (status)
    os::check(fchmod(copy.get(), (status->st_mode & ACCESSPERMS) | S_IRWXU), "copy", folder);
}

/// An ignored file may be another user's, or vanish. The guard notices if a covered one is missing.
bool is_out_of_reach(const std::system_error& error) {
  return error.code() == std::errc::permission_denied ||
         error.code() == std::errc::no_such_file_or_directory;
}

/// Of an ignored folder, only the top is looked at.
bool has_foreign_files(const fs::path& root, const Baseline& baseline,
                       const sandbox::KnownIds& ids) {
  const Snapshot& snapshot = baseline.snapshot;
  const auto is_foreign_file = [&](const File& file) { return !ids.has(file.owner, file.group); };
  const auto is_foreign_folder = [&](const Listed& folder) {
    const auto status =
        folder.path.empty() ? std::nullopt : status_at(baseline.root.get(), folder.path);
    return status && !ids.has(status->st_uid, status->st_gid);
  };
  const auto leads_to_foreign = [&](const std::string& path) {
    constexpr std::size_t kEntries = 50;
    return sandbox::has_foreign_files(root / path, ids, kEntries);
  };
  return std::ranges::any_of(snapshot.files, is_foreign_file) ||
         std::ranges::any_of(snapshot.listed, is_foreign_folder) ||
         std::ranges::any_of(snapshot.ignored_files, leads_to_foreign) ||
         std::ranges::any_of(snapshot.ignored_folders, leads_to_foreign);
}

}  // namespace

IsolatedView::IsolatedView(const Workspace& workspace, const Baseline& baseline)
    : workspace_(workspace), baseline_(baseline) {
  try {
    views_ = open_state(workspace.state, kViews);
    path_ = fs::read_symlink(views_.proc_path()) / state_name(workspace.root);
    make_folders(AT_FDCWD, (path_ / "work").native(), kPrivateFolder);
    files_ = make_folders(AT_FDCWD, (path_ / "files").native(), kPrivateFolder);
    copy_folder_mode(baseline.root.get(), files_.get(), "");
  } catch (const std::system_error& error) {
    throw Failure(ExitCode::kGateFailed,
                  "cannot store an isolated workspace: " + receipts::one_line(error.what()),
                  "Point XDG_STATE_HOME at a writable folder with free space.");
  }
}

IsolatedView::~IsolatedView() {
  try {
    remove_tree(views_.get(), path_.filename());
  } catch (const std::system_error&) {
    return;  // The next run tries again, and reports it.
  }
}

bool IsolatedView::suits_overlay(const sandbox::KnownIds& ids) const {
  return !workspace_.relative(path_) && sandbox::holds_layers(path_ / "work") &&
         (ids.are_all() || !has_foreign_files(workspace_.root, baseline_, ids));
}

void IsolatedView::become_copy(const std::set<std::string>& left_out, const Progress& progress) {
  kind_ = sandbox::View::Kind::kCopy;
  const int root = baseline_.root.get();
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::pair<std::string, unsigned char>> pending = {{".", DT_DIR}};
  for (std::size_t count = 1; !pending.empty(); ++count) {
    throw_if_interrupted();
    if (std::chrono::steady_clock::now() - start > std::chrono::seconds(1)) {
      progress("copying the workspace: " + std::to_string(count) + " files");
    }
    const auto [path, type] = std::move(pending.back());
    pending.pop_back();
    try {
      if (type == DT_DIR) copy_folder_mode(root, files_.get(), path);
      if (left_out.contains(path)) continue;
      if (type == DT_REG || type == DT_LNK) copy_entry(root, files_.get(), path);
      if (type != DT_DIR) continue;
      for (const os::FolderEntry& entry : os::list_folder(open_folder(root, path).get())) {
        pending.emplace_back(path == "." ? entry.name : path + "/" + entry.name, entry.type);
      }
    } catch (const std::system_error& error) {
      if (!is_out_of_reach(error)) throw;
    }
  }
}

sandbox::View IsolatedView::view() const {
  return {.kind = kind_, .path = workspace_.root, .files = path_ / "files", .work = path_ / "work"};
}

Tree IsolatedView::tree() const {
  if (kind_ == sandbox::View::Kind::kCopy) return {.lower = files_.get()};
  return {.lower = baseline_.root.get(), .upper = files_.get()};
}

void remove_stale_view(const Workspace& workspace) {
  if (!workspace.state || access((*workspace.state / kViews).c_str(), W_OK) != 0) return;
  remove_tree(open_folder(AT_FDCWD, *workspace.state / kViews).get(), state_name(workspace.root));
}

}  // namespace verigate::runner
