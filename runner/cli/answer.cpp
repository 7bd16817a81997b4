#include "runner/cli/answer.hpp"

#include <unistd.h>

#include <system_error>

#include "runner/base/names.hpp"
#include "runner/output/platform.hpp"
#include "sandbox/os/fd.hpp"

namespace verigate::runner {

ExitCode answer(std::string_view text, ExitCode code) {
  try {
    os::write_all(STDOUT_FILENO, Defuser(platform_of(sandbox::current_environment())).feed(text));
  } catch (const std::system_error& error) {
    throw Failure(ExitCode::kGateFailed,
                  "cannot write to standard output: " + error.code().message(),
                  "Check where it leads.");
  }
  return code;
}

}  // namespace verigate::runner
