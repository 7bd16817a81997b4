#include "sandbox/backends.hpp"

namespace verigate::sandbox {

std::span<const BackendKind> backends() {
  static const std::vector<BackendKind> kTable = {
      {.name = "namespaces",
       .make = make_namespaces_backend,
       .automatic = true,
       .takes_any_policy = true},
      {.name = "landlock",
       .make = make_landlock_backend,
       .automatic = true,
       .lacks = {"no private loopback", "no isolated or read-only mode",
                 "nothing hidden inside the workspace"},
       .remedy = "It needs Linux 5.13 or later, with 'landlock' in the lsm= boot option.",
       .describe =
           [](const auto& fault, unsigned abi) {
             return fault.value_or("works, ABI " + std::to_string(abi));
           }},
      {.name = kContainerSandbox,
       .make = [](unsigned) { return make_container_backend(); },
       .remedy = "It needs Docker or podman on this machine, where it can mount the workspace and "
                 "verigate's state folder. Try 'verigate probe --image IMAGE'.",
       .needs_image = true},
      {.name = kNoSandbox, .make = [](unsigned) { return make_unconfined_backend(); }}};
  return kTable;
}

}  // namespace verigate::sandbox
