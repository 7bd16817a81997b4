#include "runner/store/job_outputs.hpp"

#include <Poco/String.h>

#include "receipts/summary.hpp"
#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/store/ledger.hpp"

namespace verigate::runner {
namespace {

std::string as_list(const auto& names) { return receipts::join({names.begin(), names.end()}, ","); }

}  // namespace

JobOutputs outputs_of(const receipts::RunRecord& record) {
  return {{"result", name_of(record.result)},
          {"fingerprint", record.fingerprint.hex()},
          {"flaky", as_list(names_where(record, receipts::is_flaky))},
          {"allowed-failures", as_list(names_where(record, receipts::is_excused))}};
}

JobOutputs outputs_of(const receipts::Decision& decision) {
  std::set<std::string> signers;
  std::optional<std::chrono::sys_seconds> earliest;
  for (const auto& [signer, time] : decision.sign_offs) {
    signers.insert(signer);
    earliest = std::min(earliest.value_or(time), time);
  }
  return {{"result", decision.rejections.empty() ? "accepted" : "rejected"},
          {"fingerprint", decision.fingerprint ? decision.fingerprint->hex() : ""},
          {"flaky", as_list(decision.caveats.flaky)},
          {"allowed-failures", as_list(decision.caveats.allowed_failures)},
          {"signer", as_list(signers)},
          {"signed-at", earliest ? receipts::format_time(*earliest) : ""}};
}

JobOutputs with_files(JobOutputs outputs, const fs::path& results) {
  outputs.emplace_back("receipt", results / kReceiptFile);
  outputs.emplace_back("junit", results / kJunitFile);
  return outputs;
}

std::string dotenv_of(const JobOutputs& outputs, const fs::path& results) {
  // The format has no quoting, so a path that would need it is left out.
  const std::string folder = for_display(results);
  std::string text;
  for (const auto& [name, value] :
       receipts::shell_word(folder) == folder ? with_files(outputs, folder) : outputs) {
    if (!value.empty())
      text += receipts::join(
          {"VERIGATE_", Poco::toUpper(Poco::translate(name, "-", "_")), "=", value, "\n"}, "");
  }
  return text;
}

}  // namespace verigate::runner
