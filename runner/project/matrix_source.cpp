#include "runner/project/matrix_source.hpp"

#include <algorithm>
#include <array>

#include "matrix/matrix.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

constexpr std::array kMatrixNames = {"verigate.yml", "verigate.yaml", ".verigate.yml",
                                     ".verigate.yaml"};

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

MatrixSource read_matrix(const git::Revision& revision, const fs::path& start,
                         const std::optional<fs::path>& file) {
  const auto exists = [&](const fs::path& path) {
    return revision.reader->resolve(revision.commit + ":" + path.native()).has_value();
  };
  std::string folder = folder_below(revision.location.root, start);
  std::optional<fs::path> path =
      file ? file->lexically_normal().lexically_relative(revision.location.root)
           : only_matrix(folder, exists);
  for (std::string above = folder; !path && !above.empty();) {
    above = std::string(folder_of(std::string_view(above).substr(0, above.size() - 1)));
    path = only_matrix(above, exists);
    if (path) folder = above;
  }
  // A bare repository has no folder to start in.
  if (file && revision.location.root == revision.location.git_dir &&
      std::ranges::count(kMatrixNames, file->filename()) > 0)
    folder = folder_of(path->native());
  auto bytes = path ? revision.file(*path) : std::nullopt;
  // Every matrix has a colon, so text without one is a symlink's target.
  if (bytes && bytes->find_first_of(":\n") == std::string::npos)
    bytes = revision.file((path->parent_path() / *bytes).lexically_normal());
  if (!bytes) return {.folder = folder, .revision = revision.commit};
  return {*bytes, revision.commit.substr(0, 12) + ":" + path->native(), *path, folder,
          revision.commit};
}

}  // namespace verigate::runner
