#include "sandbox/native/id_maps.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "sandbox/init/protocol.hpp"
#include "sandbox/os/fd.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::sandbox {
namespace {

struct Range {
  std::uint64_t first = 0;
  std::uint64_t count = 1;
};

bool may_map_others() {
  constexpr unsigned kNeeded = 1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_DAC_OVERRIDE;
  __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, 2> sets{};
  return geteuid() == 0 && syscall(SYS_capget, &header, sets.data()) == 0 &&
         (sets[0].effective & kNeeded) == kNeeded;
}

std::string map_line(Range range) {
  const std::string first = std::to_string(range.first);
  return first + " " + first + " " + std::to_string(range.count) + "\n";
}

/// Maps `wanted`, or everything if it is null, as far as our own namespace has those ids.
std::string map_ids(const std::string& own_map, unsigned own_id, const std::set<unsigned>* wanted) {
  std::string text = wanted == nullptr ? "" : map_line({own_id});
  for (const std::string& line :
       os::split(os::read_all(os::open_file(own_map, O_RDONLY).get()), '\n')) {
    const std::vector<std::string> fields = os::split(line, ' ');
    const Range range = {std::stoull(fields.at(0)), std::stoull(fields.at(2))};
    if (wanted == nullptr) {
      text += map_line(range);
      continue;
    }
    for (const unsigned id : *wanted) {
      if (id != own_id && id >= range.first && id < range.first + range.count)
        text += map_line({id});
    }
  }
  return text;
}

}  // namespace

IdMaps plan_id_maps(const Policy& policy) {
  // Without it, root cannot map itself into a namespace of its own.
  const std::uint64_t nesting = policy.user_namespaces && geteuid() == 0 ? 1ULL << CAP_SETFCAP : 0;
  const std::optional<Owners>& act_for = policy.act_for;
  if (!may_map_others())
    return {
        .users = map_line({geteuid()}), .groups = map_line({getegid()}), .capabilities = nesting};
  return {.users = map_ids("/proc/self/uid_map", geteuid(), act_for ? &act_for->users : nullptr),
          .groups = map_ids("/proc/self/gid_map", getegid(), act_for ? &act_for->groups : nullptr),
          .capabilities = nesting | (act_for ? init::kAsOwner : 0)};
}

}  // namespace verigate::sandbox
