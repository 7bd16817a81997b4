#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "matrix/loader.hpp"
#include "runner/workspace/survey.hpp"

namespace verigate::runner {

/// The flags that say which project and matrix a command is about.
struct Selection {
  fs::path directory = ".";
  std::optional<fs::path> file;
  std::optional<fs::path> out;
  matrix::Overrides overrides;
  std::vector<std::string> only;

  /// A path from the command line, which is relative to -C.
  [[nodiscard]] fs::path resolve(const fs::path& path) const;
};

/// Where things are. Finding that out needs no valid matrix.
struct Site {
  Workspace workspace;
  std::optional<fs::path> matrix_file;
  fs::path results;
};

/// A validated matrix in its workspace.
struct Project : Site {
  matrix::Matrix matrix;
  receipts::MatrixRecord identity;
  std::vector<std::string> selected;
  std::map<std::string, fs::path> working_folders;  ///< By check; real paths.
};

/// The workspace is the repository that holds the directory, or else the directory. The matrix is
/// the nearest one from the directory up to the workspace's root.
Site find_site(const Selection& selection, const Environment& env);

/// Throws Failure or matrix::MatrixError.
Project load_project(const Selection& selection, const Environment& env);

/// The path as a person would type it here.
std::string for_display(const fs::path& path);

}  // namespace verigate::runner
