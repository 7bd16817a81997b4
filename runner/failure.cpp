#include "runner/failure.hpp"

#include "receipts/text.hpp"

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

}  // namespace verigate::runner
