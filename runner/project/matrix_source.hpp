// Finds a matrix's bytes, in a folder or in a commit.

#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "runner/git/revision.hpp"

namespace verigate::runner {

inline constexpr std::array kMatrixNames = {"verigate.yml", "verigate.yaml", ".verigate.yml",
                                            ".verigate.yaml"};

struct MatrixSource {
  std::string bytes;
  std::string name;                 ///< For messages.
  std::optional<std::string> file;  ///< From the workspace's root. Empty if there is no matrix.
  std::string folder;               ///< Where it applies: empty, or ending in '/'.
  std::optional<std::string> revision;
  std::optional<std::string> sought_in;  ///< The title of the StoredFiles, if it is from such.
};

/// The folder's matrix file. Throws Failure if it has two.
std::optional<fs::path> matrix_in(const fs::path& folder);

/// The nearest matrix file from `start` up to `root`.
std::optional<fs::path> nearest_matrix(const fs::path& start, const fs::path& root);

MatrixSource read_matrix(const std::optional<fs::path>& file, const fs::path& root,
                         const std::string& folder);

/// Files that git holds, such as a commit's.
struct StoredFiles {
  git::Location location;
  std::string name;   ///< What git would put before ":PATH".
  std::string title;  ///< Such as "the index".
  std::optional<std::string> commit;
  std::function<std::optional<std::string>(const std::string& path)> read;
};

/// The revision must outlive the result.
StoredFiles files_of(const git::Revision& revision);

/// `file` if it is given, else the nearest matrix file from `start` upwards.
MatrixSource read_matrix(const StoredFiles& files, const fs::path& start,
                         const std::optional<fs::path>& file);

/// The path from the root with a final slash, or nothing for the root and for a path outside.
std::string folder_below(const fs::path& root, const fs::path& path);

}  // namespace verigate::runner
