// What a CI job tells the steps and jobs after it.

#pragma once

#include "receipts/verification.hpp"
#include "runner/base/names.hpp"

namespace verigate::runner {

/// Under the names of the action's outputs.
using JobOutputs = std::vector<std::pair<std::string, std::string>>;

JobOutputs outputs_of(const receipts::RunRecord& record);
JobOutputs outputs_of(const receipts::Decision& decision);

/// Adds the paths of the receipt and the JUnit report in that folder.
JobOutputs with_files(JobOutputs outputs, const fs::path& results);

/// GitLab's form of those that are not empty, and of the files: `flaky` is VERIGATE_FLAKY.
std::string dotenv_of(const JobOutputs& outputs, const fs::path& results);

}  // namespace verigate::runner
