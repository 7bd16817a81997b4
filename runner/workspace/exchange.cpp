#include "runner/workspace/exchange.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <tuple>

#include "runner/base/files.hpp"

namespace verigate::runner {
namespace {

bool changes_mode(const Exchange& exchange) {
  return exchange.from && exchange.to && exchange.from->mode != exchange.to->mode;
}

/// Permissions that the exchange leaves alone are the user's to change, and some filesystems have
/// none.
bool is_as_expected(int folder, const std::string& path, const Exchange& exchange) {
  const std::optional<FileImage>& expected = exchange.from;
  const auto found = image_at(folder, path, expected ? expected->bytes.size() : 0);
  if (!found || !expected) return !found && !expected;
  const mode_t telling = changes_mode(exchange) ? S_IFMT | S_IXUSR : S_IFMT;
  return ((found->mode ^ expected->mode) & telling) == 0 && found->bytes == expected->bytes;
}

/// It opens the file to nobody whom the user has shut out meanwhile.
mode_t mode_for(const Exchange& exchange, const std::optional<struct stat>& present) {
  const mode_t wanted = exchange.to.value().mode;
  if (!present || !S_ISREG(present->st_mode)) return wanted;
  if (!changes_mode(exchange)) return present->st_mode;
  return wanted & ~(exchange.from.value().mode & ~present->st_mode & (S_IRWXG | S_IRWXO));
}

void write_temporary(int folder, const std::string& name, const Exchange& exchange) {
  const FileImage& image = exchange.to.value();
  const std::string& temporary = exchange.temporary;
  const auto present = exchange.from ? status_at(folder, name) : std::nullopt;
  if (S_ISLNK(image.mode)) {
    os::check(symlinkat(image.bytes.c_str(), folder, temporary.c_str()), "write", exchange.path);
  } else {
    os::Fd file(os::check(
        openat(folder, temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kPrivateFile),
        "write", exchange.path));
    os::write_all(file.get(), image.bytes);
    std::ignore = fchmod(file.get(), mode_for(exchange, present) & ACCESSPERMS);
    os::check(close(file.release()), "write", exchange.path);
  }
  if (present) {
    std::ignore =
        fchownat(folder, temporary.c_str(), present->st_uid, present->st_gid, AT_SYMLINK_NOFOLLOW);
  } else {
    give_to_owner_of(folder, os::open_exact(folder, temporary).get());
  }
}

/// False if `to` is taken, or `from` has gone.
bool move_to_free_name(int folder, const std::string& from, const std::string& to) {
  int result = renameat2(folder, from.c_str(), folder, to.c_str(), RENAME_NOREPLACE);
  // NFS and some others take no flags.
  if (result != 0 && errno == EINVAL) {
    if (status_at(folder, to)) return false;
    result = renameat(folder, from.c_str(), folder, to.c_str());
  }
  if (result != 0 && errno != EEXIST && errno != ENOENT) os::throw_errno("rename " + to);
  return result == 0;
}

/// The old file is compared once it is out of the way, so that a save just before is not lost.
bool swap_in(int folder, const std::string& name, const Exchange& exchange) {
  const char* temporary = exchange.temporary.c_str();
  const auto swap = [&] {
    return renameat2(folder, temporary, folder, name.c_str(), RENAME_EXCHANGE);
  };
  if (swap() == 0) {
    if (is_as_expected(folder, temporary, exchange)) return true;
    os::check(swap(), "put back", exchange.path);
    return false;
  }
  if (errno != EINVAL && errno != ENOENT) os::throw_errno("replace " + exchange.path);
  if (!is_as_expected(folder, name, exchange)) return false;
  os::check(renameat(folder, temporary, folder, name.c_str()), "replace", exchange.path);
  return true;
}

bool take_away(int folder, const std::string& name, const Exchange& exchange) {
  if (!move_to_free_name(folder, name, exchange.temporary)) return false;
  if (is_as_expected(folder, exchange.temporary, exchange)) return true;
  move_to_free_name(folder, exchange.temporary, name);
  return false;
}

}  // namespace

std::optional<FileImage> image_at(int root, const std::string& path, std::size_t most) {
  const auto [above, name] = place_of(path);
  const os::Fd folder = os::open_exact(root, above);
  if (!folder && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
    os::throw_errno("open the folder of " + path);
  const auto status = folder ? status_at(folder.get(), name) : std::nullopt;
  if (!status || S_ISDIR(status->st_mode)) return std::nullopt;
  if (S_ISLNK(status->st_mode)) return FileImage{status->st_mode, read_link(folder.get(), name)};
  auto bytes = read_regular(folder.get(), name, most);
  return bytes ? FileImage{status->st_mode, std::move(*bytes)} : FileImage{};
}

bool Exchange::can_begin(int root) const { return is_as_expected(root, path, *this); }

bool Exchange::carry_out(int root) const {
  if (!can_begin(root)) return false;
  const auto [above, name] = place_of(path);
  const os::Fd folder = make_folders(root, above, kOrdinaryFolder);
  if (to) write_temporary(folder.get(), name, *this);
  if (!from) {
    unlinkat(folder.get(), name.c_str(), AT_REMOVEDIR);
    return move_to_free_name(folder.get(), temporary, name);
  }
  if (!(to ? swap_in : take_away)(folder.get(), name, *this)) return false;
  unlinkat(folder.get(), temporary.c_str(), 0);
  return true;
}

bool Exchange::clear_up(int root) const {
  const std::string above(folder_of(path));
  const auto left = image_at(root, above + temporary, SIZE_MAX);
  if (!left) return true;
  const auto is_start_of = [&](const std::optional<FileImage>& image) {
    return image && left->mode != 0 && image->bytes.starts_with(left->bytes);
  };
  if (!is_start_of(from) && !is_start_of(to)) return false;
  os::check(unlinkat(open_folder(root, above).get(), temporary.c_str(), 0), "remove",
            above + temporary);
  return true;
}

}  // namespace verigate::runner
