#include "runner/git/index_file.hpp"

#include <endian.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include <climits>

#include "runner/base/files.hpp"
#include "sandbox/os/memory.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner::git {
namespace {

using receipts::kSha1Bytes;

constexpr std::size_t kMaxIndexBytes = std::size_t{2} << 30U;
constexpr std::size_t kFixedEntryBytes = 62;

/// Takes fields off the front. Throws std::out_of_range at the end.
struct Fields {
  std::string_view rest;

  std::string_view bytes(std::size_t size) {
    const std::string_view taken = rest.substr(0, size);
    rest = rest.substr(size);
    return taken;
  }

  std::uint32_t number(std::size_t size) {
    std::uint32_t value = 0;
    for (const char byte : bytes(size)) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  }

  /// Seven bits to a byte, where each further byte also adds one.
  std::size_t varint() {
    std::size_t byte = number(1);
    std::size_t value = byte % 128;
    while (byte >= 128 && value <= PATH_MAX) {
      byte = number(1);
      value = (value + 1) * 128 + byte % 128;
    }
    return value;
  }
};

Entry take_entry(Fields& fields, std::uint32_t version, std::string_view previous) {
  constexpr std::uint32_t kAssumeUnchanged = 0x8000;
  constexpr std::uint32_t kExtended = 0x4000;
  constexpr std::uint32_t kStage = 0x3000;
  constexpr std::uint32_t kSkipWorktree = 0x4000;
  constexpr std::uint32_t kIntentToAdd = 0x2000;

  const std::size_t size_before = fields.rest.size();
  Entry entry;
  entry.stamp.ctime_seconds = fields.number(4);
  entry.stamp.ctime_nanoseconds = fields.number(4);
  fields.bytes(12);  // The mtime and the device.
  entry.stamp.inode = fields.number(4);
  entry.mode = mode_from(fields.number(4));
  fields.bytes(8);  // The owner and the group.
  entry.stamp.size = fields.number(4);
  std::ranges::copy(fields.bytes(kSha1Bytes), entry.id.bytes.begin());
  const std::uint32_t flags = fields.number(2);
  const std::uint32_t further = (flags & kExtended) != 0 ? fields.number(2) : 0;
  if ((further & ~(kSkipWorktree | kIntentToAdd)) != 0) throw std::out_of_range("an unknown flag");
  entry.assume_unchanged = (flags & kAssumeUnchanged) != 0;
  entry.conflicted = (flags & kStage) != 0;
  entry.skip_worktree = (further & kSkipWorktree) != 0;
  entry.intent_to_add = (further & kIntentToAdd) != 0;

  // Version 4 says how much to take off the previous path, and pads nothing.
  const std::size_t dropped = version == 4 ? fields.varint() : previous.size();
  if (dropped > previous.size()) throw std::out_of_range("too much to take off");
  entry.path.append(previous.substr(0, previous.size() - dropped))
      .append(fields.bytes(fields.rest.find('\0')));
  if (entry.path.empty() || entry.path.size() > PATH_MAX)
    throw std::out_of_range("an unusable path");
  fields.bytes(version == 4 ? 1 : 8 - (size_before - fields.rest.size()) % 8);
  return entry;
}

}  // namespace

std::optional<std::vector<Entry>> parse_index(std::string_view bytes) {
  if (bytes.size() < kSha1Bytes || !bytes.starts_with("DIRC")) return std::nullopt;
  Fields fields = {bytes.substr(0, bytes.size() - kSha1Bytes)};
  const Digest checksum = receipts::Hasher(receipts::Algorithm::kSha1).add(fields.rest).finish();
  // With index.skipHash, it is all zeros.
  if (!bytes.ends_with(checksum.raw().substr(0, kSha1Bytes)) &&
      !bytes.ends_with(std::string(kSha1Bytes, '\0')))
    return std::nullopt;
  try {
    fields.bytes(4);
    const std::uint32_t version = fields.number(4);
    const std::size_t count = fields.number(4);
    if (version < 2 || version > 4 || count > bytes.size() / kFixedEntryBytes) return std::nullopt;
    std::vector<Entry> entries;
    os::reserve_large(entries, count);
    while (entries.size() < count)
      entries.push_back(
          take_entry(fields, version, entries.empty() ? std::string_view() : entries.back().path));
    while (!fields.rest.empty()) {
      // Only an extension whose name starts with a capital may be passed over.
      if (const char first = fields.bytes(4).front(); first < 'A' || first > 'Z')
        return std::nullopt;
      fields.bytes(fields.number(4));
    }
    return entries;
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

std::optional<std::vector<Entry>> read_index_file(const fs::path& file) {
  try {
    const auto real = os::real_path(file);
    if (!real && !status_at(AT_FDCWD, file)) return std::vector<Entry>();
    return parse_index(read_regular(AT_FDCWD, real.value_or(file), kMaxIndexBytes).value_or(""));
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

IndexWriter::IndexWriter(receipts::Algorithm algorithm, std::size_t count) : algorithm_(algorithm) {
  bytes_.reserve(count * 2 * kFixedEntryBytes);
  add_number(2, 4);
  add_number(count, 4);
}

void IndexWriter::add_number(std::uint64_t value, std::size_t size) {
  while (size-- > 0) bytes_ += static_cast<char>(value >> (CHAR_BIT * size));
}

void IndexWriter::add(const Entry& entry, const struct stat& status) {
  constexpr std::size_t kLongPath = 0xFFF;
  const std::size_t start = bytes_.size();
  const auto add_all = [&](auto... values) {
    const std::array numbers = {htobe32(static_cast<std::uint32_t>(values))...};
    bytes_.append(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
  };
  add_all(status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec, status.st_dev, status.st_ino, entry.mode, status.st_uid,
          status.st_gid, status.st_size);
  bytes_ += raw_id(entry.id, algorithm_);
  add_number(std::min(entry.path.size(), kLongPath), 2);
  bytes_ += entry.path;
  bytes_.append(8 - (bytes_.size() - start) % 8, '\0');
}

std::string IndexWriter::finish() {
  const Digest checksum = receipts::Hasher(algorithm_).add(bytes_).finish();
  return std::move(bytes_.append(raw_id(checksum, algorithm_)));
}

}  // namespace verigate::runner::git
