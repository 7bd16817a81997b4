#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "matrix/loader.hpp"
#include "runner/base/failure.hpp"
#include "runner/fingerprint/baseline.hpp"
#include "runner/project/matrix_source.hpp"
#include "runner/project/path_settings.hpp"
#include "sandbox/image.hpp"

namespace verigate::runner {

/// The flags that say which project and matrix a command is about.
struct Selection {
  fs::path directory = ".";
  std::optional<fs::path> file;
  std::optional<fs::path> out;
  std::optional<fs::path> cache;
  matrix::Overrides overrides;
  std::vector<std::string> only;
  std::optional<std::string> shard;
  std::optional<std::string> matrix_from;

  /// A path from the command line, which is relative to -C.
  [[nodiscard]] fs::path resolve(const fs::path& path) const;
};

/// Where things are. Finding that out needs no valid matrix.
struct Site {
  Workspace workspace;
  std::optional<fs::path> matrix_file;
  fs::path results;
  std::optional<fs::path> cache;  ///< The folder that holds the passes of --cache.
};

/// A check's paths on this host.
struct Placement {
  fs::path cwd;  ///< A real path.
  CheckPaths paths;
  std::vector<fs::path> service_cwds;
};

/// A matrix, and those of its checks that the flags select.
struct SelectedMatrix {
  matrix::Matrix matrix;
  receipts::MatrixRecord identity;
  std::vector<std::string> selected;  ///< The names of the checks.
  std::optional<std::string> shard;
  std::optional<std::string> notice;  ///< That --matrix-from passed over a different matrix.
  /// Those of --matrix-from's matrix. The files under test never say who may vouch for them.
  std::vector<matrix::Signer> trusted_signers;

  /// In the matrix's order.
  [[nodiscard]] std::vector<const matrix::Check*> selected_checks() const;
};

/// A validated matrix in its workspace.
struct Project : Site, SelectedMatrix {
  std::map<std::string, Placement> placements;   ///< By name or step label; `defaults` is "".
  std::map<std::string, sandbox::Image> images;  ///< By name, once they have been looked for.
};

/// The real path of -C.
fs::path start_folder(const Selection& selection);

/// With nothing that depends on the matrix or the output folder.
Workspace find_workspace(const fs::path& start, const Environment& env);

/// The workspace is the repository that holds the directory, or else the directory. The matrix is
/// the nearest one from the directory up to the workspace's root.
Site find_site(const Selection& selection, const Environment& env);

/// As find_site(), but by the matrix of --matrix-from if that can be read.
Site site_for_run(const Selection& selection, const Environment& env);

/// Throws Failure or matrix::MatrixError.
Project load_project(const Selection& selection, const Environment& env);

/// The two halves of load_project(), between which a clean run goes to its checkout. `start` is the
/// working folder for a command that is no check.
Project read_project(const Selection& selection, const Environment& env);
void place_checks(Project& project, const fs::path& start, const Environment& env);

/// Where a check or a step works, and its paths. Throws matrix::MatrixError.
Placement placement_of(const matrix::Check& check, const Workspace& workspace,
                       const Environment& env);
matrix::MatrixError missing_folder(const std::string& cwd, const matrix::Location& where,
                                   const Workspace& workspace);

/// By the matrix among those files, unless the selection names another.
Project read_project(const StoredFiles& files, const Selection& selection, const Environment& env);

/// The matrix to verify a commit by: its own, unless the selection names another. Throws likewise.
SelectedMatrix load_matrix(const git::Revision& commit, const Selection& selection,
                           const Environment& env);

}  // namespace verigate::runner
