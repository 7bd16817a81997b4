#include "runner/reuse/passes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "receipts/receipt.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/reuse/file_list.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

// A file is the receipt, the JUnit report and each log in order, with a NUL between them.
constexpr const char* kRunsFolder = "passes";
// For each workspace, the doubt about its last pass on one line, that pass's listing and, after a
// NUL, its files.
constexpr const char* kLastFolder = "conditions";
constexpr std::size_t kMaxLastBytes = std::size_t{1} << 30U;  // It has a row for each file.
constexpr std::size_t kMaxPasses = 32;
constexpr std::size_t kMaxBytes = std::size_t{32} << 20U;

std::string family_of(const receipts::RunRecord& record) {
  return record.fingerprint.hex() + record.matrix.digest.hex();
}
std::string name_of(const receipts::RunRecord& record) {
  return family_of(record) + record.conditions.value().hex();
}

void withdraw(const fs::path& folder, const std::string& family) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().filename().native().starts_with(family)) unlink(entry.path().c_str());
  }
}

std::optional<StoredPass> open_pass(std::string_view bytes, const receipts::Key& key) {
  const auto next = [&] {
    const std::string_view part = bytes.substr(0, bytes.find('\0'));
    bytes.remove_prefix(std::min(bytes.size(), part.size() + 1));
    return std::string(part);
  };
  StoredPass pass = {.reports = {.receipt = next(), .junit = next()}};
  const receipts::Envelope envelope = receipts::read_envelope(pass.reports.receipt);
  if (!is_signed_by(envelope, key)) return std::nullopt;
  pass.record = record_of(envelope);
  for (const auto& [label, digest] : logs_of(pass.record)) {
    const std::string& log = pass.reports.logs[label] = next();
    if (receipts::sha256(log) != digest) return std::nullopt;
  }
  if (receipts::sha256(pass.reports.junit) != pass.record.junit) return std::nullopt;
  return pass;
}

void store_pass(const std::optional<fs::path>& state, const receipts::RunRecord& record,
                const Reports& reports) {
  std::uint64_t size = reports.receipt.size() + reports.junit.size();
  for (const auto& [name, log] : reports.logs) {
    const auto whole = reports.long_logs.find(name);
    size += whole == reports.long_logs.end() ? log.size() : Stamp::at(whole->second.get(), "").size;
  }
  if (size + reports.logs.size() + 2 > kMaxBytes) return;
  // A file that was cut short fails its digests, so it need not be written atomically.
  const os::Fd folder = open_state(state, kRunsFolder);
  write_atomically(folder.get(), name_of(record), reports.receipt + '\0', kPrivateFile);
  const os::Fd file = os::open_at(folder.get(), name_of(record), O_WRONLY | O_APPEND | O_NOFOLLOW);
  const auto put = [&](std::string_view bytes) { os::write_all(file.get(), bytes); };
  put(reports.junit);
  for (const auto& [label, digest] : logs_of(record)) {
    put({"\0", 1});
    const auto whole = reports.long_logs.find(label);
    if (whole == reports.long_logs.end()) {
      put(reports.logs.at(label));
    } else {
      stream_file(whole->second.get(), put);
    }
  }
  evict_oldest(folder.get(), kMaxPasses);
}

}  // namespace

std::vector<std::string> stored_receipts(const std::optional<fs::path>& state,
                                         const Digest& matrix) {
  std::vector<std::string> found;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(state ? *state / kRunsFolder : "", absent)) {
    if (entry.path().filename().native().find(matrix.hex()) == std::string::npos) continue;
    try {
      const std::string start = read_named_file(entry.path(), receipts::kMaxEnvelopeBytes);
      found.push_back(start.substr(0, start.find('\0')));
    } catch (const std::system_error&) {
      continue;
    }
  }
  return found;
}

PassStore::PassStore(const Workspace& workspace, const receipts::Key& key)
    : state_(workspace.state), workspace_name_(state_name(workspace.real_root())), key_(key) {}

std::optional<StoredPass> PassStore::find(const receipts::RunRecord& wanted) const {
  try {
    const auto bytes =
        state_ ? read_regular(AT_FDCWD, *state_ / kRunsFolder / name_of(wanted), kMaxBytes)
               : std::nullopt;
    auto pass = bytes ? open_pass(*bytes, key_) : std::nullopt;
    if (!pass || pass->record.result != receipts::Result::kPassed ||
        pass->record.conditions != wanted.conditions)
      return std::nullopt;
    return pass;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string PassStore::explain_miss(Conditions conditions, const Snapshot& files) const {
  if (conditions.doubt) return *conditions.doubt;
  std::optional<std::string> last;
  try {
    if (state_)
      last = read_regular(AT_FDCWD, *state_ / kLastFolder / workspace_name_, kMaxLastBytes);
  } catch (const std::system_error&) {
    return "the state folder cannot be read";
  }
  if (!last) return "no earlier pass is stored";
  const std::size_t end = last->find('\n');
  if (end != 0) return "the last pass was not stored: " + last->substr(0, end);
  const std::size_t nul = std::min(last->find('\0'), last->size());
  const std::string parts =
      receipts::some_of(differences(last->substr(1, nul - 1), conditions.listing(key_)), 0, 4);
  if (parts.empty()) return "the last pass is too large to store, or a failure has withdrawn it";
  conditions.list_files(files, true);
  const std::string first =
      nul + 1 < last->size() ? compare_lists(last->substr(nul + 1), conditions.files).words : "";
  return "changed since the last pass: " + parts + (first.empty() ? "" : "; " + first);
}

void PassStore::remember(const receipts::RunRecord& record, const Conditions& conditions,
                         const Reports& reports) const {
  if (!state_ || record.reason == receipts::Reason::kInterrupted) return;
  if (record.result != receipts::Result::kPassed)
    return withdraw(*state_ / kRunsFolder, family_of(record));
  if (!record.conditions) return;
  try {
    if (!conditions.doubt) store_pass(state_, record, reports);
    const os::Fd folder = open_state(state_, kLastFolder);
    write_atomically(folder.get(), workspace_name_,
                     receipts::one_line(conditions.doubt.value_or("")) + "\n" +
                         conditions.listing(key_) + '\0' + conditions.files,
                     kPrivateFile);
    evict_oldest(folder.get(), kMaxPasses);
  } catch (const std::exception&) {
    return;  // A signal too: the results are already written.
  }
}

}  // namespace verigate::runner
