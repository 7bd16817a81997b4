#include "sandbox/warm_up.hpp"

#include "sandbox/native/seccomp_filter.hpp"
#include "sandbox/system_links.hpp"
#include "sandbox/variables.hpp"

namespace verigate::sandbox {

void warm_up() {
  // In the order in which a run needs them.
  allowlisted({{"PATH", kDefaultPath}}, {});
  links_out_of_system("/usr/bin");
  usual_seccomp_program();
}

}  // namespace verigate::sandbox
