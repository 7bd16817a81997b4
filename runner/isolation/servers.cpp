#include "runner/isolation/servers.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "sandbox/servers.hpp"

namespace verigate::runner {
namespace {

fs::path find_socket(const fs::path& path, const matrix::Check& check, const Project& project) {
  static const RE2 kEngine(
      R"((?:(?:cri-)?dockerd?(?:\.raw)?|podman|containerd|buildkitd|crio)\.sock)");
  const auto resolved = os::resolve(path);
  const std::string start = "check " + named(check.name) + " connects to " + named(path);
  for (const fs::path& name : {path, resolved ? resolved->path : path}) {
    if (RE2::FullMatch(name.filename().native(), kEngine))
      throw Failure(ExitCode::kRefused, start + ", by which it could do anything on the host",
                    "Start the containers before the run, and list their ports under 'connect'.");
  }
  if (std::error_code absent; !resolved || !fs::is_socket(resolved->path, absent))
    throw Failure(ExitCode::kNoIsolation, start + ", where there is no unix socket",
                  "Start that server before the run, or correct 'connect'.");
  std::vector<fs::path> writable = {project.workspace.real_root()};
  for (const auto& [name, placement] : project.placements) {
    for (const os::Resolved& folder : placement.paths.writable) writable.push_back(folder.path);
  }
  for (const auto& link : resolved->links) {
    if (std::ranges::any_of(
            writable, [&](const fs::path& folder) { return os::is_within(link.first, folder); }))
      throw Failure(ExitCode::kRefused, start + ", through a symlink that checks can change",
                    "Name the place that it leads to.");
  }
  const bool is_apart =
      project.workspace.original || project.matrix.workspace == matrix::WorkspaceMode::kIsolated;
  if (is_apart && os::is_within(resolved->path, project.workspace.real_root()))
    throw Failure(ExitCode::kRefused,
                  start + ", in the worktree, which a clean or isolated run does not use",
                  "Have the server put its socket outside the workspace, or connect to its port.");
  return resolved->path;
}

}  // namespace

Servers find_servers(const matrix::Check& check, const Project& project) {
  Servers found;
  for (const matrix::Server& server : check.network.connect) {
    if (!server.socket.empty()) {
      found.real_sockets.insert(
          find_socket(found.sockets.emplace_back(server.socket), check, project));
    } else if (found.ports.emplace_back(sandbox::find_server(server.host, server.port))
                   .addresses.empty()) {
      throw Failure(ExitCode::kNoIsolation,
                    "check " + named(check.name) + " connects to " + named(server.host) +
                        ", which has no address here that a check may reach",
                    "Start that server before the run, or correct 'connect'. For one on this "
                    "machine's loopback, give the port alone.");
    }
  }
  return found;
}

}  // namespace verigate::runner
