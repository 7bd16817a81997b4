#pragma once

#include <deque>
#include <string>
#include <vector>

#include "receipts/record.hpp"
#include "runner/check/failure_hints.hpp"
#include "runner/output/check_log.hpp"

namespace verigate::runner {

/// The output of a check's services, each redacted and capped as the check's is.
class ServiceLogs {
 public:
  /// `folder` is as for CheckLog.
  ServiceLogs(const matrix::Check& check, const SecretFinder& secrets, const fs::path& folder);

  void add(std::size_t service, std::string_view bytes) { logs_.at(service).add(bytes); }

  /// Lines that say what went wrong with the services, with the end of a failed one's log.
  [[nodiscard]] std::vector<std::string> explain(const sandbox::Outcome& outcome) const;

  /// Where they are kept, from the results' folder.
  [[nodiscard]] std::string places() const;

  /// As hint_for(), but from a service's output if that is what failed.
  [[nodiscard]] std::optional<Hint> hint(const FailedCommand& failed,
                                         const Workspace& workspace) const;

  /// Sets the record's `services`, and gives their logs in the same order.
  std::vector<LogText::Finished> finish(const sandbox::Outcome& outcome,
                                        receipts::CheckRecord& record);

 private:
  const matrix::Check& check_;
  const SecretFinder& secrets_;
  std::deque<CheckLog> logs_;
};

}  // namespace verigate::runner
