#include "runner/commands/hooks/refusals.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "runner/base/files.hpp"
#include "runner/store/fields.hpp"
#include "runner/store/state.hpp"

namespace verigate::runner {
namespace {

constexpr const char* kFolder = "refusals";
constexpr std::size_t kMostWorkspaces = 256;

/// Here a fault only leaves the count less exact: the run itself reports it.
template <typename Value, typename Work>
Value or_else(Value fallback, const Work& work) {
  try {
    return work();
  } catch (const std::exception&) {
    return fallback;
  }
}

}  // namespace

Refusals::Refusals(Selection selection, const Environment& env)
    : selection_(std::move(selection)),
      env_(env),
      name_(state_name(or_else(selection_.directory, [&] {
        return find_workspace(start_folder(selection_), env_).root;
      }))) {
  count_ = or_else<std::int64_t>(0, [&] {
    const std::string whole = read_checked(open_state(state_folder(env_), kFolder).get(), name_);
    std::string_view bytes = whole;
    const std::int64_t count = take_number(bytes);
    return take_field(bytes) == present_files().raw() ? count : 0;
  });
}

/// The matrix may be what is wrong, so the files count without it too.
Digest Refusals::present_files() const {
  return or_else(Digest{}, [&] {
    Workspace workspace = find_workspace(start_folder(selection_), env_);
    workspace = or_else(workspace, [&] { return read_project(selection_, env_).workspace; });
    return take_baseline(workspace, env_, {}).fingerprint;
  });
}

std::optional<std::int64_t> Refusals::add() const {
  return or_else<std::optional<std::int64_t>>(std::nullopt, [&] {
    std::string bytes;
    append_field(bytes, std::to_string(count_ + 1));
    // As the checks left them: one that changes a file each time must not hold the agent for ever.
    append_field(bytes, present_files().raw());
    const os::Fd folder = open_state(state_folder(env_), kFolder);
    write_checked(folder.get(), name_, std::move(bytes));
    evict_oldest(folder.get(), kMostWorkspaces);
    return count_ + 1;
  });
}

void Refusals::clear() const {
  if (const auto state = state_folder(env_)) unlink((*state / kFolder / name_).c_str());
}

}  // namespace verigate::runner
