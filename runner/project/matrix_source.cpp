#include "runner/project/matrix_source.hpp"

#include <algorithm>

#include "matrix/matrix.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

template <typename Exists>
std::optional<fs::path> only_matrix(const fs::path& folder, const Exists& exists) {
  std::optional<fs::path> found;
  for (const char* name : kMatrixNames) {
    if (!exists(folder / name)) continue;
    if (found)
      throw Failure(ExitCode::kRefused,
                    "there are two matrices, " + named(for_display(*found)) + " and " +
                        named(for_display(folder / name)),
                    "Remove one, or choose with -f.");
    found = folder / name;
  }
  return found;
}

}  // namespace

std::optional<fs::path> matrix_in(const fs::path& folder) {
  std::error_code absent;
  return only_matrix(
      folder, [&](const fs::path& file) { return fs::exists(fs::symlink_status(file, absent)); });
}

std::optional<fs::path> nearest_matrix(const fs::path& start, const fs::path& root) {
  for (fs::path folder = start;; folder = folder.parent_path()) {
    if (auto found = matrix_in(folder); found || folder == root) return found;
  }
}

std::string folder_below(const fs::path& root, const fs::path& path) {
  return path != root && os::is_within(path, root) ? path.lexically_relative(root).native() + "/"
                                                   : "";
}

MatrixSource read_matrix(const std::optional<fs::path>& file, const fs::path& root,
                         const std::string& folder) {
  if (!file) return {.folder = folder};
  const fs::path normal = file->lexically_normal();
  try {
    return {read_named_file(*file, matrix::kMaxFileBytes + 1), for_display(*file),
            folder_below(root, normal.parent_path()) + normal.filename().native(), folder};
  } catch (const std::system_error& error) {
    throw Failure(
        ExitCode::kRefused,
        "cannot read the matrix " + named(for_display(*file)) + ": " + error.code().message(),
        "Name a readable file with -f.");
  }
}

StoredFiles files_of(const git::Revision& revision) {
  const std::string name = revision.commit.substr(0, 12);
  return {revision.location, name, "the commit " + name, revision.commit,
          [&revision](const std::string& path) { return revision.file(path); }};
}

MatrixSource read_matrix(const StoredFiles& files, const fs::path& start,
                         const std::optional<fs::path>& file) {
  const auto exists = [&](const fs::path& path) { return files.read(path).has_value(); };
  std::string folder = folder_below(files.location.root, start);
  std::optional<fs::path> path =
      file ? file->lexically_normal().lexically_relative(files.location.root)
           : only_matrix(folder, exists);
  for (std::string above = folder; !path && !above.empty();) {
    above = std::string(folder_of(std::string_view(above).substr(0, above.size() - 1)));
    path = only_matrix(above, exists);
    if (path) folder = above;
  }
  // A bare repository has no folder to start in.
  if (file && files.location.root == files.location.git_dir &&
      std::ranges::count(kMatrixNames, file->filename()) > 0)
    folder = folder_of(path->native());
  auto bytes = path ? files.read(*path) : std::nullopt;
  // Every matrix has a colon, so text without one is a symlink's target.
  if (bytes && bytes->find_first_of(":\n") == std::string::npos)
    bytes = files.read((path->parent_path() / *bytes).lexically_normal());
  if (!bytes) return {.folder = folder, .revision = files.commit, .sought_in = files.title};
  return {*bytes, files.name + ":" + path->native(), *path, folder, files.commit, files.title};
}

}  // namespace verigate::runner
