#include "runner/store/results.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

constexpr const char* kLogs = "logs";
// The receipt comes first, so that a crash half-way leaves no old pass.
constexpr std::array kReports = {kReceiptFile, kJunitFile, kPatchFile, kDotenvFile};

Failure unwritable(const fs::path& path, const std::system_error& error) {
  return {ExitCode::kGateFailed,
          "cannot write results to " + named(path) + ": " + receipts::one_line(error.what()),
          "Make it a real, writable folder with free space, or choose another with --out."};
}

}  // namespace

bool holds_only_results(const fs::path& path) {
  const os::Fd folder = open_folder(AT_FDCWD, path);
  if (is_marked_ignored(folder.get())) return true;
  const bool has_receipt = status_at(folder.get(), kReceiptFile).has_value();
  return std::ranges::all_of(os::list_folder(folder.get()), [&](const os::FolderEntry& entry) {
    return has_receipt && (entry.name == kLogs || std::ranges::count(kReports, entry.name) > 0);
  });
}

os::Fd lock_folder(const fs::path& folder, const std::string& role) {
  os::Fd lock = open_folder(AT_FDCWD, folder);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) os::throw_errno("lock " + folder.native());
  throw Failure(ExitCode::kRefused, "another run is using the " + role + " " + named(folder),
                "Wait for it to finish, then run again.");
}

Results::Results(fs::path path, const fs::path& workspace, std::vector<std::string> check_names)
    : path_(std::move(path)), check_names_(std::move(check_names)) {
  try {
    const os::Fd folder = make_folders(AT_FDCWD, path_.native(), kOrdinaryFolder);
    lock_ = lock_folder(path_, "output folder");
    ours_alone_ = path_.filename() == kDefaultResults || holds_only_results(path_);
    if (!ours_alone_ && os::is_within(path_, workspace)) {
      throw Failure(ExitCode::kRefused, "the output folder " + named(path_) + " holds other files",
                    "Give --out a folder of its own, such as " + named(path_ / "verigate") + ".");
    }
    clear(folder.get());
    make_folders(folder.get(), kLogs, kOrdinaryFolder);
    if (!os::is_within(path_, workspace)) return;
    entries_.emplace();
    for (const os::FolderEntry& entry : os::list_folder(folder.get())) entries_->insert(entry.name);
    if (is_marked_ignored(folder.get())) entries_->erase(".gitignore");
  } catch (const std::system_error& error) {
    throw unwritable(path_, error);
  }
}

void Results::clear(int folder) const {
  for (const char* report : kReports) remove_tree(folder, report);
  if (ours_alone_) {
    mark_ignored(folder);
    remove_tree(folder, kLogs);
    return;
  }
  const os::Fd logs = make_folders(folder, kLogs, kOrdinaryFolder);
  for (const std::string& name : check_names_) remove_tree(logs.get(), name + ".log");
}

/// A check may have removed the folder, as `git clean` does, or put something in it or in its
/// place.
os::Fd Results::reclaim() const {
  if (!entries_) return make_folders(AT_FDCWD, path_.native(), kOrdinaryFolder);
  const os::Fd parent = make_folders(AT_FDCWD, path_.parent_path().native(), kOrdinaryFolder);
  const std::string name = path_.filename();
  const auto status = status_at(parent.get(), name);
  if (status && (!S_ISDIR(status->st_mode) || (status->st_mode & S_IRWXU) != S_IRWXU))
    remove_tree(parent.get(), name);
  os::Fd folder = make_folders(parent.get(), name, kOrdinaryFolder);
  for (const os::FolderEntry& entry : os::list_folder(folder.get())) {
    if (!entries_->contains(entry.name)) remove_tree(folder.get(), entry.name);
  }
  return folder;
}

void Results::write(const Reports& reports) const {
  const auto& [receipt, junit, logs, patch, dotenv, long_logs] = reports;
  try {
    const os::Fd folder = reclaim();
    clear(folder.get());
    const os::Fd log_folder = make_folders(folder.get(), kLogs, kOrdinaryFolder);
    for (const auto& [name, log] : logs) {
      const auto file = long_logs.find(name);
      if (file == long_logs.end()) {
        write_atomically(log_folder.get(), name + ".log", log, kOrdinaryFile);
      } else if (!give_name(file->second, log_folder.get(), name + ".log")) {
        os::check(lseek(file->second.get(), 0, SEEK_SET), "read a log");
        write_atomically(log_folder.get(), name + ".log", os::read_all(file->second.get()),
                         kOrdinaryFile);
      }
    }
    if (dotenv) write_atomically(folder.get(), kDotenvFile, *dotenv, kOrdinaryFile);
    if (patch) write_atomically(folder.get(), kPatchFile, *patch, kOrdinaryFile);
    write_atomically(folder.get(), kJunitFile, junit, kOrdinaryFile);
    write_atomically(folder.get(), kReceiptFile, receipt, kOrdinaryFile);
  } catch (const std::system_error& error) {
    throw unwritable(path_, error);
  }
}

}  // namespace verigate::runner
