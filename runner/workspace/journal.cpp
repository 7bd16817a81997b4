#include "runner/workspace/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "runner/base/files.hpp"
#include "runner/store/fields.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

constexpr const char* kPending = "fixes/pending";
constexpr const char* kDone = "fixes/done";
constexpr std::size_t kMostWorkspaces = 32;
constexpr std::string_view kFormat = "verigate fix, form 1\n";

std::string write_transaction(const Transaction& transaction) {
  std::string bytes(kFormat);
  const auto add_number = [&](std::size_t number) { append_field(bytes, std::to_string(number)); };
  append_field(bytes, transaction.token);
  add_number(transaction.is_undo ? 1 : 0);
  add_number(transaction.empty_folders.size());
  for (const std::string& folder : transaction.empty_folders) append_field(bytes, folder);
  for (const Replacement& file : transaction.files) {
    append_field(bytes, file.path);
    for (const auto* image : {&file.before, &file.after}) {
      add_number(*image ? (*image)->mode : 0);
      if (*image) append_field(bytes, (*image)->bytes);
    }
  }
  return bytes;
}

std::optional<Transaction> read_transaction(int folder, const std::string& name) {
  if (!status_at(folder, name)) return std::nullopt;
  const std::string whole = read_checked(folder, name);
  if (!whole.starts_with(kFormat))
    throw std::runtime_error("its record is damaged, or from another version of verigate");
  std::string_view bytes = std::string_view(whole).substr(kFormat.size());
  Transaction transaction;
  transaction.token = take_field(bytes);
  transaction.is_undo = take_number(bytes) == 1;
  for (std::int64_t left = take_number(bytes); left > 0; --left)
    transaction.empty_folders.emplace(take_field(bytes));
  while (!bytes.empty()) {
    Replacement& file = transaction.files.emplace_back();
    file.path = take_field(bytes);
    for (auto* image : {&file.before, &file.after}) {
      if (const auto mode = static_cast<mode_t>(take_number(bytes)); mode != 0)
        *image = {mode, std::string(take_field(bytes))};
    }
  }
  return transaction;
}

}  // namespace

Journal::Journal(const Workspace& workspace)
    : name_(state_name(workspace.root)),
      pending_(open_state(workspace.state, kPending)),
      done_(open_state(workspace.state, kDone)),
      pending_file_(workspace.state.value() / kPending / name_) {
  os::check(TEMP_FAILURE_RETRY(flock(pending_.get(), LOCK_EX)), "lock", kPending);
}

bool Journal::has_pending(const Workspace& workspace) {
  // Every command asks, and the name takes OpenSSL's start-up.
  return workspace.state && !os::some_entries(*workspace.state / kPending, 1).empty() &&
         access((*workspace.state / kPending / state_name(workspace.root)).c_str(), F_OK) == 0;
}

std::optional<Transaction> Journal::pending() const {
  return read_transaction(pending_.get(), name_);
}

std::optional<Transaction> Journal::last() const { return read_transaction(done_.get(), name_); }

void Journal::begin(const Transaction& transaction) const {
  // It gets its name only once it is whole on the disk.
  constexpr const char* kDraft = "draft";
  write_checked(pending_.get(), kDraft, write_transaction(transaction));
  os::check(fsync(open_regular(pending_.get(), kDraft).get()), "write", pending_file_.native());
  os::check(renameat(pending_.get(), kDraft, pending_.get(), name_.c_str()), "write",
            pending_file_.native());
  os::check(fsync(pending_.get()), "write", pending_file_.native());
}

void Journal::commit(const Transaction& transaction) const {
  if (transaction.is_undo) {
    unlinkat(done_.get(), name_.c_str(), 0);
    return abandon();
  }
  os::check(renameat(pending_.get(), name_.c_str(), done_.get(), name_.c_str()), "keep",
            pending_file_.native());
  evict_oldest(done_.get(), kMostWorkspaces);
}

void Journal::abandon() const {
  os::check(unlinkat(pending_.get(), name_.c_str(), 0), "remove", pending_file_.native());
}

}  // namespace verigate::runner
