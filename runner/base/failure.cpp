#include "runner/base/failure.hpp"

#include "receipts/text.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {

std::string named(const std::string& name) { return "'" + receipts::one_line(name) + "'"; }

Failure as_failure(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return *failure;
  return {ExitCode::kGateFailed, receipts::one_line(error.what()),
          "Check permissions and free space, and run again."};
}

std::string message_of(const Failure& failure) {
  return receipts::printable(std::string("verigate: ") + failure.what() + "\n  " +
                             failure.remedy() + "\n");
}

std::string for_display(const fs::path& path) {
  std::error_code unknown;
  const fs::path here = fs::current_path(unknown);
  const fs::path normal = path.lexically_normal();
  return os::is_within(normal, here) && here != "/" ? normal.lexically_relative(here) : normal;
}

}  // namespace verigate::runner
