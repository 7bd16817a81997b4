#include "runner/store/ledger.hpp"

#include <algorithm>
#include <system_error>

#include "receipts/receipt.hpp"
#include "runner/base/files.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kMaxListBytes = std::size_t{512} << 10U;
constexpr std::size_t kHexDigits = 2 * receipts::kSha256Bytes;

void add_listed(int folder, Ledger& ledger) {
  const std::string text = read_regular(folder, kLedgerFile, kMaxListBytes).value_or("");
  for (const std::string& line : os::split(text, '\n')) {
    const auto digest = receipts::parse_digest(line.substr(0, kHexDigits));
    if (digest && line.size() > kHexDigits + 2)
      ledger.emplace(line.substr(kHexDigits + 2), *digest);
  }
}

void add_bound(int folder, Ledger& ledger) {
  const auto receipt = read_regular(folder, kReceiptFile, receipts::kMaxEnvelopeBytes);
  if (!receipt) return;
  const receipts::RunRecord record = record_of(receipts::read_envelope(*receipt));
  ledger.merge(bound_by(record));
  ledger.emplace(kReceiptFile, receipts::sha256(*receipt));
  const auto dotenv = read_regular(folder, kDotenvFile, kMaxListBytes);
  if (dotenv && dotenv->find(record.fingerprint.hex()) != std::string::npos &&
      !ledger.contains(kDotenvFile))
    ledger.emplace(kDotenvFile, receipts::sha256(*dotenv));
}

/// Goes on after a signal, since an interrupted run still writes its results.
Digest digest_of(const os::Fd& file) {
  constexpr std::size_t kPiece = std::size_t{256} << 10U;
  receipts::Hasher hasher;
  for (std::string piece; !(piece = os::read_all(file.get(), kPiece)).empty();) hasher.add(piece);
  return hasher.finish();
}

}  // namespace

std::string log_path(const std::string& check) {
  return std::string(kLogsFolder) + "/" + check + ".log";
}

bool is_result_path(std::string_view path) {
  if (folder_of(path) == std::string(kLogsFolder) + "/") return path.ends_with(".log");
  return path == kReceiptFile || path == kJunitFile || path == kPatchFile || path == kDotenvFile;
}

Ledger bound_by(const receipts::RunRecord& record) {
  Ledger ledger;
  if (record.junit) ledger.emplace(kJunitFile, *record.junit);
  if (record.patch) ledger.emplace(kPatchFile, *record.patch);
  for (const auto& [label, digest] : logs_of(record)) ledger.emplace(log_path(label), digest);
  return ledger;
}

Ledger read_ledger(int folder) {
  Ledger ledger;
  try {
    add_listed(folder, ledger);
    // Older versions kept no list. Beside one, a receipt that it lacks is somebody's own copy.
    if (ledger.empty()) add_bound(folder, ledger);
  } catch (const std::runtime_error&) {
    return {};  // What cannot be read vouches for no file.
  }
  std::erase_if(ledger, [](const auto& entry) { return !is_result_path(entry.first); });
  return ledger;
}

void write_ledger(int folder, const Ledger& ledger) {
  std::string text;
  for (const auto& [path, digest] : ledger) text += digest.hex() + "  " + path + "\n";
  write_atomically(folder, kLedgerFile, text, kOrdinaryFile);
}

bool is_as_written(int folder, const std::string& path, const Ledger& ledger) {
  try {
    const Digest digest = digest_of(open_regular(folder, path));
    const auto [first, last] = ledger.equal_range(path);
    return std::any_of(first, last, [&](const auto& entry) { return entry.second == digest; });
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace verigate::runner
