#include "runner/base/random.hpp"

#include <sys/random.h>

#include "runner/base/names.hpp"

namespace verigate::runner {

std::string random_hex() {
  Digest random;
  os::check(getentropy(random.bytes.data(), random.bytes.size()), "get random bytes");
  return random.hex();
}

}  // namespace verigate::runner
