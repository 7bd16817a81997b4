#include "runner/workspace/apply.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/base/random.hpp"
#include "runner/store/results.hpp"
#include "runner/workspace/exchange.hpp"

namespace verigate::runner {
namespace {

enum class Way : std::uint8_t { kForward, kBack };

/// Deletions come first, since one may clear the way for a file or folder of the same name.
std::vector<Exchange> exchanges_of(const Transaction& transaction, Way way) {
  std::vector<Exchange> exchanges;
  for (const bool deletes : {true, false}) {
    std::size_t number = 0;
    for (const auto& [path, before, after] : transaction.files) {
      const Exchange forward = {
          path, before, after,
          receipts::join({".verigate-fix", transaction.token, std::to_string(number++)}, "-")};
      const Exchange exchange = way == Way::kForward ? forward : forward.reversed();
      if (exchange.to.has_value() != deletes) exchanges.push_back(exchange);
    }
  }
  return exchanges;
}

/// The nearest folder that is there of each new file, if it is empty.
std::set<std::string> empty_folders_for(int root, const std::vector<Replacement>& files) {
  std::set<std::string> nearest;
  for (const Replacement& file : files) {
    std::string folder(file.before ? "" : folder_of(file.path));
    while (!folder.empty() && !status_at(root, folder)) folder = place_of(folder).first;
    if (!folder.empty()) nearest.insert(folder);
  }
  std::erase_if(nearest,
                [&](const std::string& folder) { return !entries_in(root, folder).empty(); });
  return nearest;
}

/// As git does, it spares the folder that the user is in.
void remove_emptied_folders(int root, const std::string& path, const Transaction& transaction) {
  const Stamp here = Stamp::at(AT_FDCWD, ".");
  for (std::string folder(folder_of(path)); !folder.empty();) {
    if (transaction.empty_folders.contains(folder) || Stamp::at(root, folder) == here) return;
    const auto [above, name] = place_of(folder);
    const os::Fd parent = os::open_exact(root, above);
    if (parent && unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR) != 0 && errno != ENOENT)
      return;
    folder = above;
  }
}

/// Leaves no temporary file, and no folder that was made for a file which is not there.
void clear_up(int root, const Transaction& transaction, const Warn& warn) {
  for (const Exchange& exchange : exchanges_of(transaction, Way::kForward)) {
    if (!exchange.clear_up(root))
      warn(named(exchange.path) +
           " was saved just as it was replaced. That version is beside it, as " +
           named(exchange.temporary));
    if (!exchange.from || !exchange.to) remove_emptied_folders(root, exchange.path, transaction);
  }
}

/// A file that is no longer as the transaction made it stays.
void take_back(int root, const Transaction& transaction, const Warn& warn) {
  clear_up(root, transaction, warn);
  for (const Exchange& exchange : exchanges_of(transaction, Way::kBack)) {
    if (exchange.carry_out(root) && !exchange.to)
      remove_emptied_folders(root, exchange.path, transaction);
  }
  clear_up(root, transaction, [](const std::string&) {});
}

/// Gives the files that are neither as they were nor as it would make them. Those stay.
std::set<std::string> finish(int root, const Transaction& transaction) {
  std::set<std::string> edited;
  for (const Exchange& exchange : exchanges_of(transaction, Way::kForward)) {
    if (!exchange.carry_out(root) && !exchange.reversed().can_begin(root))
      edited.insert(exchange.path);
    if (!exchange.to) remove_emptied_folders(root, exchange.path, transaction);
  }
  clear_up(root, transaction, [](const std::string&) {});
  return edited;
}

/// It goes forward, because a file that looks fixed may by now be the user's own work.
void settle(const Journal& journal, int root, const Warn& warn) try {
  auto transaction = journal.pending();
  if (!transaction) return;
  const std::string command = transaction->is_undo ? "'verigate fix --undo'" : "'verigate fix'";
  clear_up(root, *transaction, warn);
  if (std::ranges::none_of(exchanges_of(*transaction, Way::kBack),
                           [&](const Exchange& exchange) { return exchange.can_begin(root); })) {
    journal.abandon();
    return warn(command + " was cut short, and none of its changes is in your files");
  }
  std::set<std::string> edited;
  try {
    edited = finish(root, *transaction);
  } catch (const std::system_error& error) {
    take_back(root, *transaction, warn);
    journal.abandon();
    return warn(
        receipts::join({command, " was cut short and cannot be finished, so it is taken back: ",
                        receipts::one_line(error.what())},
                       ""));
  }
  // So that the rest can be undone.
  if (std::erase_if(transaction->files,
                    [&](const Replacement& file) { return edited.contains(file.path); }) > 0)
    journal.begin(*transaction);
  journal.commit(*transaction);
  warn(receipts::join({command, " was cut short, and is finished now",
                       edited.empty() ? "" : ", but for the files that were edited since: ",
                       receipts::some_of({edited.begin(), edited.end()})},
                      ""));
} catch (const std::runtime_error& error) {
  throw Failure(
      ExitCode::kGateFailed,
      "'verigate fix' was cut short, and cannot be put right: " + receipts::one_line(error.what()),
      "Check permissions and free space, and run again. To keep the files as they are, "
      "move away " +
          named(journal.pending_file()) + ", which has both versions of each.");
}

void carry_out(const Journal& journal, int root, Transaction& transaction, const Warn& warn) {
  constexpr std::size_t kTokenDigits = 8;
  transaction.token = random_hex().substr(0, kTokenDigits);
  const std::vector<Exchange> exchanges = exchanges_of(transaction, Way::kForward);
  std::vector<std::string> changed;
  for (const Exchange& exchange : exchanges) {
    if (!exchange.can_begin(root)) changed.push_back(exchange.path);
  }
  if (!changed.empty()) throw changed_meanwhile(changed);
  journal.begin(transaction);
  try {
    for (const Exchange& exchange : exchanges) {
      if (!exchange.carry_out(root)) throw changed_meanwhile({exchange.path});
      if (!exchange.to) remove_emptied_folders(root, exchange.path, transaction);
    }
  } catch (const std::exception&) {
    take_back(root, transaction, warn);
    journal.abandon();
    throw;
  }
  journal.commit(transaction);
}

}  // namespace

Failure changed_meanwhile(const std::vector<std::string>& paths) {
  return {ExitCode::kWorkspaceChanged,
          receipts::some_of(paths) +
              " changed meanwhile, or an ignored file is in the way, so nothing was applied",
          "Run 'verigate fix' again and leave those files alone until it ends, or move that file."};
}

void apply_all(const Workspace& workspace, std::vector<Replacement> files, const Warn& warn) {
  const os::Fd root = lock_folder(workspace.root, "workspace");
  const Journal journal(workspace);
  settle(journal, root.get(), warn);
  Transaction transaction = {.empty_folders = empty_folders_for(root.get(), files)};
  transaction.files = std::move(files);
  carry_out(journal, root.get(), transaction, warn);
}

std::vector<Replacement> undo_last(const Workspace& workspace, const Warn& warn) {
  const os::Fd root = lock_folder(workspace.root, "workspace");
  const Journal journal(workspace);
  settle(journal, root.get(), warn);
  std::optional<Transaction> last = journal.last();
  if (!last)
    throw Failure(ExitCode::kRefused, "there is no fix to undo here",
                  "Only the last 'verigate fix' of a workspace can be undone, and only once.");
  std::vector<std::string> edited;
  for (const Exchange& exchange : exchanges_of(*last, Way::kBack)) {
    if (!exchange.can_begin(root.get())) edited.push_back(exchange.path);
  }
  if (!edited.empty())
    throw Failure(
        ExitCode::kWorkspaceChanged,
        receipts::some_of(edited) + " changed since the fix, so nothing was undone",
        "Set your edits aside, so that the files are as the fix left them, and run again.");
  for (Replacement& file : last->files) std::swap(file.before, file.after);
  last->is_undo = true;
  carry_out(journal, root.get(), *last, warn);
  return std::move(last->files);
}

void settle_killed_fix(const Workspace& workspace, const Warn& warn) {
  if (Journal::has_pending(workspace))
    settle(Journal(workspace), open_folder(AT_FDCWD, workspace.root).get(), warn);
}

}  // namespace verigate::runner
