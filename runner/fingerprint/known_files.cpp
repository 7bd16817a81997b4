#include "runner/fingerprint/known_files.hpp"

#include <fcntl.h>

#include <system_error>

#include "runner/base/files.hpp"
#include "runner/fingerprint/timestamps.hpp"
#include "runner/store/state.hpp"
#include "sandbox/os/memory.hpp"

namespace verigate::runner {
namespace {

// The file is a checksum, this line, the fingerprint, and records. Each is a Header, the Content of
// a file or the Stamp of a folder, the path, a folder's entries, and padding that aligns the next.
constexpr std::string_view kFormat = "verigate hashes, form 2\n";
constexpr const char* kFolder = "hashes";
constexpr std::size_t kMaxBytes = std::size_t{1} << 30U;
constexpr std::size_t kMaxWorkspaces = 64;
static_assert(std::has_unique_object_representations_v<Content>);

struct Header {
  std::uint32_t path_size = 0;
  std::uint32_t entries_size = 0;  ///< Zero for a file.
};

constexpr std::size_t kAlignment = alignof(Content);
static_assert((receipts::kSha256Bytes + kFormat.size()) % kAlignment == 0 &&
              sizeof(Header) % kAlignment == 0);

std::size_t size_of(const Header& header) {
  const std::size_t size = sizeof(Header) +
                           (header.entries_size == 0 ? sizeof(Content) : sizeof(Stamp)) +
                           header.path_size + header.entries_size;
  return (size + kAlignment - 1) / kAlignment * kAlignment;
}

KnownFiles decode_files(std::string_view body) {
  if (!body.starts_with(kFormat) || body.size() < kFormat.size() + sizeof(Digest)) return {};
  KnownFiles known;
  body.copy(known.fingerprint.bytes.data(), sizeof(Digest), kFormat.size());
  known.files.reserve(body.size() / sizeof(Content));
  for (body.remove_prefix(kFormat.size() + sizeof(Digest)); body.size() >= sizeof(Header);) {
    const Header& header = *reinterpret_cast<const Header*>(body.data());
    if (size_of(header) > body.size()) return {};
    const std::string_view rest = body.substr(sizeof header);
    if (header.entries_size == 0) {
      known.files.push_back({rest.substr(sizeof(Content), header.path_size),
                             reinterpret_cast<const Content*>(rest.data())});
    } else {
      known.folders[rest.substr(sizeof(Stamp), header.path_size)] = {
          *reinterpret_cast<const Stamp*>(rest.data()),
          rest.substr(sizeof(Stamp) + header.path_size, header.entries_size)};
    }
    body.remove_prefix(size_of(header));
  }
  return known;
}

/// The file's bytes, with zeros where the checksum goes.
std::string encode(const KnownFiles& known) {
  const auto for_each_record = [&](const auto& take) {
    const auto header = [](std::string_view path, std::string_view entries) {
      return Header{static_cast<std::uint32_t>(path.size()),
                    static_cast<std::uint32_t>(entries.size())};
    };
    for (const auto& [path, content] : known.files)
      take(header(path, ""), {bytes_of(*content), path, ""});
    for (const auto& [path, folder] : known.folders)
      take(header(path, folder.entries), {bytes_of(folder.stamp), path, folder.entries});
  };
  using Parts = std::array<std::string_view, 3>;
  std::size_t size = receipts::kSha256Bytes + kFormat.size() + sizeof(Digest);
  for_each_record([&](const Header& header, const Parts&) { size += size_of(header); });
  std::string bytes;
  os::reserve_large(bytes, size);
  bytes.append(receipts::kSha256Bytes, '\0').append(kFormat).append(known.fingerprint.raw());
  for_each_record([&](const Header& header, const Parts& parts) {
    const std::size_t end = bytes.size() + size_of(header);
    bytes += bytes_of(header);
    for (const std::string_view part : parts) bytes += part;
    bytes.resize(end);
  });
  return bytes;
}

Digest checksum_of(std::string_view bytes) {
  return receipts::sha256(bytes.substr(receipts::kSha256Bytes));
}

}  // namespace

KnownFiles known_files_of(const Snapshot& snapshot) {
  KnownFiles known;
  known.files.reserve(snapshot.files.size());
  for (const File& file : snapshot.files) {
    if (file.settled) known.files.push_back({file.path, &file.content});
  }
  for (const Listed& folder : snapshot.listed) {
    if (!folder.entries.empty() && is_old_enough(folder.stamp, snapshot.listed_at))
      known.folders[folder.path] = {folder.stamp, folder.entries};
  }
  return known;
}

HashCache::HashCache(std::optional<fs::path> state, const fs::path& workspace)
    : state_(std::move(state)), name_(state_name(workspace)) {}

KnownFiles HashCache::load() {
  try {
    if (state_) bytes_ = read_regular(AT_FDCWD, *state_ / kFolder / name_, kMaxBytes).value_or("");
    if (bytes_.size() < receipts::kSha256Bytes || !bytes_.starts_with(checksum_of(bytes_).raw())) {
      bytes_.clear();
      return {};
    }
    return decode_files(std::string_view(bytes_).substr(receipts::kSha256Bytes));
  } catch (const std::system_error&) {
    return {};
  }
}

void HashCache::save(const Snapshot& snapshot, const Digest& fingerprint) {
  const std::string stored = std::exchange(bytes_, {}).substr(0, receipts::kSha256Bytes);
  KnownFiles known = known_files_of(snapshot);
  if (known.files.size() == snapshot.files.size()) known.fingerprint = fingerprint;
  std::string bytes = encode(known);
  const Digest checksum = checksum_of(bytes);
  if (checksum.raw() == stored) return;
  bytes.replace(0, receipts::kSha256Bytes, checksum.raw());
  try {
    const os::Fd folder = open_state(state_, kFolder);
    write_atomically(folder.get(), name_, bytes, kPrivateFile);
    evict_oldest(folder.get(), kMaxWorkspaces);
  } catch (const std::system_error&) {
    return;
  }
}

}  // namespace verigate::runner
