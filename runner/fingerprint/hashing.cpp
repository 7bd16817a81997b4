#include "runner/fingerprint/hashing.hpp"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <system_error>

#include "runner/base/files.hpp"
#include "runner/base/parallel.hpp"
#include "runner/base/signals.hpp"
#include "runner/fingerprint/folder_cursor.hpp"
#include "runner/fingerprint/timestamps.hpp"

namespace verigate::runner {
namespace {

using receipts::Algorithm;
using receipts::Hasher;

constexpr std::size_t kMany = 1000;

enum class Fate : std::uint8_t { kUnread, kKnown, kGone };

struct stat status_of(const os::Fd& file) {
  struct stat status{};
  os::check(fstat(file.get(), &status), "inspect");
  return status;
}

class Hashing {
 public:
  Hashing(const Tree& tree, Snapshot& snapshot, const HashOptions& options)
      : tree_(tree),
        snapshot_(snapshot),
        options_(options),
        trust_(tree.lower),
        fates_(snapshot.files.size()) {}

  void recognise(const KnownFiles& known) {
    const bool many = fates_.size() > kMany;
    for_each_range(fates_.size(), many, [&](std::size_t begin, std::size_t end) {
      FolderCursor cursor;
      auto earlier = std::ranges::lower_bound(known.files, snapshot_.files[begin].path, {},
                                              &KnownFiles::File::path);
      for (std::size_t i = begin; i < end; ++i) {
        attempt(i, [&](File& file) {
          while (earlier != known.files.end() && earlier->path < file.path) ++earlier;
          const bool is_new = earlier == known.files.end() || earlier->path != file.path;
          // A new file is opened anyway, and in a large tree its size is not needed before that.
          if (is_new && many && file.mode == git::Mode::kFile) return Fate::kUnread;
          return look_up(file, is_new ? nullptr : (earlier++)->content, cursor);
        });
      }
    });
  }

  std::size_t read_the_rest() {
    constexpr std::uint64_t kWorthThreads = std::uint64_t{2} << 20U;
    constexpr std::uint64_t kCostOfOpening = 8192;
    std::vector<std::size_t> unread;
    std::uint64_t cost = 0;
    for (std::size_t i = 0; i < fates_.size(); ++i) {
      if (fates_[i] != Fate::kUnread) continue;
      unread.push_back(i);
      cost += kCostOfOpening + snapshot_.files[i].content.stamp.size;
    }
    std::atomic<std::size_t> done = 0;
    const auto read_range = [&](std::size_t begin, std::size_t end) {
      FolderCursor cursor;
      for (std::size_t i = begin; i < end; ++i)
        attempt(unread[i], [&](File& file) { return read(file, cursor); });
      done += end - begin;
    };
    for_each_range(unread.size(),
                   cost > kWorthThreads || (fates_.size() > kMany && unread.size() > 1), read_range,
                   [&] {
                     if (std::chrono::steady_clock::now() - start_ < std::chrono::seconds(1))
                       return;
                     options_.progress("hashing the workspace: " + std::to_string(done) + " of " +
                                       std::to_string(unread.size()) + " files");
                   });
    return unread.size();
  }

  void drop_the_gone() {
    const File* const first = snapshot_.files.data();
    std::erase_if(snapshot_.files, [&](const File& file) {
      return fates_[static_cast<std::size_t>(&file - first)] == Fate::kGone;
    });
  }

 private:
  template <typename Step>
  void attempt(std::size_t index, const Step& step) {
    throw_if_interrupted();
    File& file = snapshot_.files[index];
    try {
      fates_[index] = step(file);
    } catch (const std::system_error& error) {
      fates_[index] = Fate::kGone;
      if (error.code() == std::errc::no_such_file_or_directory ||
          error.code() == std::errc::not_a_directory)
        return;
      const std::scoped_lock lock(mutex_);
      const bool unstable = error.code() == std::errc::device_or_resource_busy;
      snapshot_.unreadable[file.path] = unstable ? "it keeps changing" : error.code().message();
    }
  }

  static void describe(File& file, const struct stat& status) {
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
      throw std::system_error(EBUSY, std::generic_category());
    file.note(status);
  }

  [[nodiscard]] bool needs_sha1(const File& file) const {
    return options_.with_sha1 && file.tracked;
  }

  Fate look_up(File& file, const Content* earlier, FolderCursor& cursor) const {
    const auto status = cursor.status(tree_.layer(file.in_upper_layer), file.path);
    if (!status) os::throw_errno("inspect");
    describe(file, *status);
    if (earlier == nullptr || earlier->stamp != file.content.stamp) return Fate::kUnread;
    if (needs_sha1(file) && earlier->sha1_id == Digest{}) return Fate::kUnread;
    file.content = *earlier;
    file.settled = true;
    return Fate::kKnown;
  }

  Fate read(File& file, FolderCursor& cursor) {
    const auto [folder, name] = cursor.find(tree_.layer(file.in_upper_layer), file.path);
    os::check(folder, "open");
    if (file.mode == git::Mode::kSymlink) {
      // A symlink cannot be written in place or mapped, so its stamp can always be trusted.
      file.settled = is_old_enough(file.content.stamp, before_any_stat_);
      const std::string target = read_link(folder, name);
      file.content.id = git::blob_id(target, Algorithm::kSha256);
      if (needs_sha1(file)) file.content.sha1_id = git::blob_id(target, Algorithm::kSha1);
      return Fate::kKnown;
    }
    const os::Fd fd = os::open_at(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    constexpr int kAttempts = 3;
    for (int i = 0; i < kAttempts; ++i) {
      if (read_steadily(fd, file)) return Fate::kKnown;
    }
    throw std::system_error(EBUSY, std::generic_category());
  }

  /// False if the file changed while it was read.
  bool read_steadily(const os::Fd& fd, File& file) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    describe(file, status_of(fd));
    Content& content = file.content;
    file.settled = is_old_enough(content.stamp, now) && trust_.covers(fd.get(), content.stamp) &&
                   !may_have_writer(fd.get());
    Hasher sha256(Algorithm::kSha256);
    auto sha1 = needs_sha1(file) ? std::optional(Hasher(Algorithm::kSha1)) : std::nullopt;
    const auto add = [&](std::string_view piece) {
      sha256.add(piece);
      if (sha1) sha1->add(piece);
    };
    add(git::object_header("blob", content.stamp.size));
    stream_file(fd.get(), add, content.stamp.size);
    content.id = sha256.finish();
    if (sha1) content.sha1_id = sha1->finish();
    return Stamp::of(status_of(fd)) == content.stamp;
  }

  const Tree& tree_;
  Snapshot& snapshot_;
  const HashOptions& options_;
  StampTrust trust_;
  std::vector<Fate> fates_;
  std::mutex mutex_;
  std::chrono::nanoseconds before_any_stat_ = std::chrono::system_clock::now().time_since_epoch();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

std::size_t hash_files(const Tree& tree, Snapshot& snapshot, const KnownFiles& known,
                       const HashOptions& options) {
  Hashing hashing(tree, snapshot, options);
  hashing.recognise(known);
  const std::size_t unknown = hashing.read_the_rest();
  hashing.drop_the_gone();
  return unknown;
}

}  // namespace verigate::runner
