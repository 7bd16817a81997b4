#include "sandbox/container/layout.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <map>

#include "sandbox/os/fd.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

fs::path below(const fs::path& folder, const fs::path& path, const fs::path& top) {
  return path == top ? folder : folder / path.lexically_relative(top);
}

fs::file_type type_of(const fs::path& path) {
  std::error_code absent;
  return fs::symlink_status(path, absent).type();
}

/// An engine would make what is missing, and follow a symlink.
bool can_be_mounted(const fs::path& path) {
  const fs::file_type type = type_of(path);
  return type != fs::file_type::not_found && type != fs::file_type::none &&
         type != fs::file_type::symlink;
}

class Layout {
 public:
  Layout(const std::optional<View>& view, Covers& covers) : view_(view), covers_(covers) {
    if (view) binds_[view->path] = {view->files, view->path, true};
  }

  void add(const PathRule& rule) {
    const Bind* outer = holder_of(rule.path);
    const fs::path covered = outer == nullptr ? "" : below(outer->source, rule.path, outer->target);
    const auto bind = shows_host(rule.access) ? show(rule, covered) : cover(rule, covered, outer);
    if (!bind) return;
    if (outer != nullptr && outer->writable) pin_folders(*outer, rule.path);
    binds_[rule.path] = *bind;
  }

  [[nodiscard]] std::vector<Bind> binds() const {
    std::vector<Bind> all;
    all.reserve(binds_.size());
    for (const auto& [target, bind] : binds_) all.push_back(bind);
    return all;
  }

 private:
  [[nodiscard]] const Bind* holder_of(fs::path path) const {
    for (; path.has_relative_path(); path = path.parent_path()) {
      if (const auto found = binds_.find(path); found != binds_.end()) return &found->second;
    }
    return nullptr;
  }

  /// With no overlays to be had, a throwaway folder is read-only.
  [[nodiscard]] std::optional<Bind> show(const PathRule& rule, const fs::path& covered) const {
    fs::path source = rule.source.empty() ? rule.path : rule.source;
    if (view_ && rule.access != Access::kThrowaway && os::is_within(rule.path, view_->path))
      source = below(view_->files, rule.path, view_->path);
    if (!can_be_mounted(source)) {
      const bool is_link = type_of(source) == fs::file_type::symlink;
      if (rule.optional || (is_link && rule.access != Access::kWritable)) return std::nullopt;
      errno = is_link ? ELOOP : ENOENT;
      os::throw_errno("mount " + rule.path.native());
    }
    // The engine would make it, as root.
    if (!covered.empty() && type_of(covered) == fs::file_type::not_found) {
      fs::create_directories(fs::is_directory(source) ? covered : covered.parent_path());
      if (!fs::is_directory(source)) os::open_file(covered, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR);
    }
    return Bind{source, rule.path, rule.access == Access::kWritable};
  }

  std::optional<Bind> cover(const PathRule& rule, const fs::path& covered, const Bind* outer) {
    if (outer == nullptr || !can_be_mounted(covered)) return std::nullopt;
    // A check may make its own .env, as it did before there was one to hide.
    const bool writable = rule.access == Access::kPrivate ||
                          (rule.access == Access::kHidden && rule.best_effort && outer->writable);
    const mode_t mode = rule.access == Access::kDenied ? 0 : ACCESSPERMS;
    return Bind{fs::is_directory(covered) ? covers_.folder(mode)
                                          : covers_.file(rule.content, mode & DEFFILEMODE),
                rule.path, writable};
  }

  /// Renaming a folder above a protected path would leave the path unprotected for the next
  /// command. A mount point cannot be renamed.
  void pin_folders(const Bind& outer, const fs::path& path) {
    if (path == outer.target) return;
    for (fs::path up = path.parent_path(); up != outer.target; up = up.parent_path())
      binds_[up] = {below(outer.source, up, outer.target), up, true};
  }

  const std::optional<View>& view_;
  Covers& covers_;
  std::map<fs::path, Bind, PathOrder> binds_;
};

}  // namespace

fs::path Covers::file(std::string_view content, mode_t mode) {
  fs::path path = folder_ / std::to_string(++count_);
  const os::Fd file = os::open_file(path, O_WRONLY | O_CREAT | O_EXCL, mode);
  os::write_all(file.get(), content);
  os::check(fchmod(file.get(), mode), "create", path.native());
  return path;
}

fs::path Covers::folder(mode_t mode) {
  fs::path path = folder_ / std::to_string(++count_);
  os::check(mkdir(path.c_str(), mode) == 0 ? chmod(path.c_str(), mode) : -1, "create",
            path.native());
  return path;
}

std::vector<Bind> lay_out(const Policy& policy, Covers& covers) {
  Layout layout(policy.view, covers);
  for (const auto& [path, rule] : rules_of(policy)) layout.add(rule);
  return layout.binds();
}

}  // namespace verigate::sandbox
