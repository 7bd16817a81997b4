#include "runner/reuse/passes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "receipts/receipt.hpp"
#include "runner/base/files.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

// A file is the receipt, the JUnit report and each log in order, each followed by a NUL.
constexpr const char* kFolder = "passes";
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
  for (const receipts::CheckRecord& check : pass.record.checks) {
    if (!check.log) continue;
    const std::string& log = pass.reports.logs[check.name] = next();
    if (receipts::sha256(log) != check.log) return std::nullopt;
  }
  if (receipts::sha256(pass.reports.junit) != pass.record.junit) return std::nullopt;
  return pass;
}

}  // namespace

std::optional<StoredPass> find_pass(const std::optional<fs::path>& state,
                                    const receipts::RunRecord& wanted, const receipts::Key& key) {
  try {
    const auto bytes = state ? read_regular(AT_FDCWD, *state / kFolder / name_of(wanted), kMaxBytes)
                             : std::nullopt;
    auto pass = bytes ? open_pass(*bytes, key) : std::nullopt;
    if (!pass || pass->record.result != receipts::Result::kPassed ||
        pass->record.conditions != wanted.conditions)
      return std::nullopt;
    return pass;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void remember_run(const std::optional<fs::path>& state, const receipts::RunRecord& record,
                  const Reports& reports) {
  if (!record.conditions || !state || record.reason == receipts::Reason::kInterrupted) return;
  if (record.result != receipts::Result::kPassed)
    return withdraw(*state / kFolder, family_of(record));
  std::string bytes = reports.receipt + '\0' + reports.junit + '\0';
  for (const receipts::CheckRecord& check : record.checks) {
    if (!check.log) continue;
    if (bytes.size() + reports.logs.at(check.name).size() >= kMaxBytes) return;
    bytes.append(reports.logs.at(check.name)) += '\0';
  }
  try {
    const os::Fd folder = open_state(state, kFolder);
    write_atomically(folder.get(), name_of(record), bytes, kPrivateFile);
    evict_oldest(folder.get(), kMaxPasses);
  } catch (const std::system_error&) {
    return;
  }
}

}  // namespace verigate::runner
