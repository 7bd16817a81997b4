#include "runner/store/state.hpp"

#include <fcntl.h>

#include <system_error>

#include "runner/store/files.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {

std::optional<fs::path> state_folder(const Environment& env) {
  fs::path base = sandbox::value_of(env, "XDG_STATE_HOME");
  if (!base.is_absolute()) {
    const auto home = sandbox::home_of(env);
    if (!home) return std::nullopt;
    base = *home / ".local/state";
  }
  const auto resolved = os::follow(base / "verigate");
  return resolved ? std::optional(resolved->path) : std::nullopt;
}

os::Fd open_state(const std::optional<fs::path>& state, const std::string& below) {
  if (!state) throw std::system_error(ENOENT, std::generic_category(), "find a home folder");
  const os::Fd folder = make_folders(AT_FDCWD, state->native(), kPrivateFolder);
  mark_ignored(folder.get());  // The home may be a workspace.
  return make_folders(folder.get(), below, kPrivateFolder);
}

std::string state_name(const fs::path& workspace) {
  constexpr std::size_t kDigits = 24;
  return receipts::sha256(workspace.native()).hex().substr(0, kDigits);
}

}  // namespace verigate::runner
