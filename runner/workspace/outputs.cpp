#include "runner/workspace/outputs.hpp"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/base/signals.hpp"
#include "runner/workspace/tree_glob.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

/// Judged by spelling, since what the target names may itself be a symlink by the time it is used:
/// it may climb only at its start, and only within the workspace.
bool stays_inside(const std::string& path, const std::string& target) {
  std::vector<std::string> steps = os::split(target, '/');
  std::erase(steps, ".");
  const auto descent =
      std::ranges::find_if(steps, [](const std::string& step) { return step != ".."; });
  const bool wanders = std::any_of(
      descent, steps.end(), [](const std::string& step) { return step == ".." || step == ".git"; });
  return !target.starts_with('/') && !wanders &&
         descent - steps.begin() <= std::ranges::count(path, '/');
}

class CopyBack {
 public:
  CopyBack(const Baseline& real, const Guard& guard, const std::set<std::string>& left_out,
           const std::optional<FromCheckout>& clean, Console& console)
      : baseline_(real),
        checked_(guard.baseline().snapshot),
        view_(guard.tree()),
        left_out_(left_out),
        clean_(clean),
        console_(console) {}

  void copy_output(const std::string& folder, const std::string& output) {
    auto matches = find_in_tree(view_, folder, output);
    std::erase_if(matches, [&](const auto& match) { return is_in_barred_place(match.first); });
    if (matches.empty())
      console_.warn("the output " + named(folder + output) + " was not produced");
    for (const auto& [path, entry] : matches) copy(std::string(folder_of(path)), entry);
    if (!spared_.empty())
      console_.warn(
          "not copied back, because you have a symlink there or wrote to it during the run: " +
          receipts::some_of(std::exchange(spared_, {})));
  }

 private:
  /// The checks of a clean run have seen neither.
  [[nodiscard]] bool is_the_users(const std::string& path, const TreeEntry& entry) {
    const auto status = clean_ ? status_at(baseline_.root.get(), path) : std::nullopt;
    if (!clean_ || !status || S_ISDIR(status->st_mode)) return false;
    if (S_ISLNK(status->st_mode) && entry.type != DT_LNK) return true;
    // Replacing one of a file's hard links gives the others a new ctime.
    if (Stamp::of(*status).ctime <= clean_->began) unwritten_.insert(status->st_ino);
    return !unwritten_.contains(status->st_ino);
  }

  void copy_file(int layer, const std::string& path) const {
    const int root = baseline_.root.get();
    if (!clean_) return copy_entry(layer, root, path);
    const Relocation& to_real = clean_->to_real;
    copy_entry(layer, root, path,
               [&](const os::Fd& from, const os::Fd& to) { to_real.copy(path, from, to); });
    set_time(root, path.c_str(), std::min(Stamp::at(layer, path).mtime, clean_->latest));
  }

  [[nodiscard]] bool is_barred(const std::string& folder, const std::string& name) const {
    return name == ".git" || left_out_.contains(folder + name) ||
           baseline_.snapshot.find(folder + name) != nullptr ||
           checked_.find(folder + name) != nullptr;
  }

  [[nodiscard]] bool is_in_barred_place(const std::string& path) const {
    const std::string folder(folder_of(path));
    return is_barred(folder, path.substr(folder.size())) ||
           (!folder.empty() && is_in_barred_place(folder.substr(0, folder.size() - 1)));
  }

  void copy(const std::string& folder, const TreeEntry& entry) {
    const std::string path = folder + entry.name;
    const bool untouched = view_.upper >= 0 && !entry.layers.upper;
    if (untouched || is_barred(folder, entry.name)) return;
    const int layer = view_.layer(entry.layers.upper);
    if (is_the_users(path, entry)) {
      spared_.push_back(path);
    } else if (entry.type == DT_DIR) {
      // An earlier build may have left a file where this one has a folder.
      unlinkat(make_folders(baseline_.root.get(), folder, kOrdinaryFolder).get(),
               entry.name.c_str(), 0);
      make_folders(baseline_.root.get(), path, kOrdinaryFolder);
      for (const TreeEntry& child : view_.list(path + "/", entry.layers)) copy(path + "/", child);
    } else if (entry.type == DT_LNK && !stays_inside(path, read_link(layer, path))) {
      console_.warn(named(path) +
                    " is a symlink that may leave the workspace, and was not copied back");
    } else if (entry.type == DT_REG || entry.type == DT_LNK) {
      copy_file(layer, path);
    }
  }

  const Baseline& baseline_;
  const Snapshot& checked_;
  Tree view_;
  const std::set<std::string>& left_out_;
  const std::optional<FromCheckout>& clean_;
  Console& console_;
  std::vector<std::string> spared_;
  std::set<ino_t> unwritten_;
};

}  // namespace

void copy_outputs_back(const Workspace& workspace, const Baseline& real, const Guard& guard,
                       const std::vector<std::string>& outputs, std::set<std::string> left_out,
                       const std::optional<FromCheckout>& clean, Console& console) {
  throw_if_interrupted();
  if (!guard.is_private() || !guard.last().difference.changes.empty()) return;
  std::set<fs::path> hooks = guard.hook_places();
  for (const git::Repository* repository : real.coverage.repositories())
    hooks.merge(git::hook_places(*repository));
  for (const fs::path& place : hooks) left_out.insert(workspace.relative(place).value_or(""));
  CopyBack copy_back(real, guard, left_out, clean, console);
  for (const std::string& output : outputs) {
    try {
      copy_back.copy_output(workspace.matrix_folder, output);
    } catch (const std::system_error& error) {
      throw Failure(
          ExitCode::kGateFailed,
          "cannot copy the output " + named(output) + " back: " + receipts::one_line(error.what()),
          "Remove what is in its way in the workspace, and run again.");
    }
  }
}

}  // namespace verigate::runner
