#include "runner/workspace/hash_cache.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>

#include "runner/store/files.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

// The file is a checksum, this line, then for each file its Content, its path and a NUL.
constexpr std::string_view kFormat = "verigate hashes 1\n";
constexpr const char* kFolder = "hashes";
constexpr std::size_t kMaxBytes = std::size_t{1} << 30U;
constexpr std::size_t kMaxWorkspaces = 64;
static_assert(std::has_unique_object_representations_v<Content>);

Snapshot decode(std::string_view body) {
  Snapshot snapshot;
  if (!body.starts_with(kFormat)) return {};
  for (body.remove_prefix(kFormat.size()); !body.empty();) {
    const std::size_t end = body.find('\0', sizeof(Content));
    if (end == std::string_view::npos) return {};
    File& file = snapshot.files.emplace_back();
    std::memcpy(&file.content, body.data(), sizeof(Content));
    file.path = body.substr(sizeof(Content), end - sizeof(Content));
    file.settled = true;
    body.remove_prefix(end + 1);
  }
  return snapshot;
}

}  // namespace

HashCache::HashCache(std::optional<fs::path> state, const fs::path& workspace)
    : state_(std::move(state)), name_(state_name(workspace)) {}

Snapshot HashCache::load() {
  try {
    const auto bytes =
        state_ ? read_regular(AT_FDCWD, *state_ / kFolder / name_, kMaxBytes) : std::nullopt;
    if (!bytes || bytes->size() < receipts::kSha256Bytes) return {};
    const std::string_view body = std::string_view(*bytes).substr(receipts::kSha256Bytes);
    const Digest checksum = receipts::sha256(body);
    if (!bytes->starts_with(checksum.raw())) return {};
    stored_ = checksum;
    return decode(body);
  } catch (const std::system_error&) {
    return {};
  }
}

void HashCache::save(const Snapshot& snapshot) {
  std::string bytes = std::string(receipts::kSha256Bytes, '\0').append(kFormat);
  for (const File& file : snapshot.files) {
    if (!file.settled) continue;
    bytes.append(reinterpret_cast<const char*>(&file.content), sizeof(Content)).append(file.path) +=
        '\0';
  }
  const Digest checksum = receipts::sha256(std::string_view(bytes).substr(receipts::kSha256Bytes));
  if (checksum == stored_) return;
  bytes.replace(0, receipts::kSha256Bytes, checksum.raw());
  try {
    const os::Fd folder = open_state(state_, kFolder);
    write_atomically(folder.get(), name_, bytes, kPrivateFile);
    evict_oldest(folder.get(), kMaxWorkspaces);
    stored_ = checksum;
  } catch (const std::system_error&) {
    stored_ = {};
  }
}

}  // namespace verigate::runner
