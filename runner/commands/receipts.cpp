#include <unistd.h>

#include "receipts/receipt.hpp"
#include "receipts/record_json.hpp"
#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/commands/commands.hpp"
#include "runner/git/notes.hpp"
#include "runner/output/console.hpp"
#include "runner/store/results.hpp"

namespace verigate::runner {
namespace {

using receipts::Evidence;

/// Does not check the signature.
std::pair<receipts::Envelope, receipts::RunRecord> open_receipt(const fs::path& file) {
  const Evidence evidence = read_evidence(file);
  if (!evidence.bytes)
    throw Failure(ExitCode::kRefused, "there is no readable receipt at " + named(evidence.name),
                  "Run 'verigate run' first, or name the receipt.");
  try {
    const receipts::Envelope envelope = receipts::read_envelope(*evidence.bytes);
    return {envelope, record_of(envelope)};
  } catch (const receipts::Malformed& error) {
    throw Failure(
        ExitCode::kRefused,
        named(evidence.name) + " is not a usable receipt: " + receipts::one_line(error.what()),
        "Name a receipt.json that 'verigate run' wrote.");
  }
}

}  // namespace

std::vector<fs::path> receipt_files(const Selection& selection, const ReceiptQuery& query,
                                    const Environment& env) {
  if (!query.files.empty()) return query.files;
  if (query.notes) return {};
  return {(selection.matrix_from && !query.commit ? load_project(selection, env).results
                                                  : find_site(selection, env).results) /
          kReceiptFile};
}

Evidence read_evidence(const fs::path& file) {
  try {
    return {.name = for_display(file),
            .bytes = read_named_file(file, receipts::kMaxEnvelopeBytes + 1)};
  } catch (const std::system_error&) {
    return {.name = for_display(file)};
  }
}

Answer show(const Selection& selection, const ReceiptQuery& query, bool json,
            const Environment& env) {
  const receipts::RunRecord record =
      open_receipt(receipt_files(selection, query, env).front()).second;
  if (json) return {to_json(record).dump()};
  return {describe(record, style_for(STDOUT_FILENO, env)) +
          "\nThis is what the receipt says. 'verigate verify' tells whether to believe it.\n"};
}

Answer attach(const Selection& selection, const ReceiptQuery& query, const Environment& env) {
  const git::Revision revision(start_folder(selection), query.commit.value_or("HEAD"), env);
  const std::vector<fs::path> files = receipt_files(selection, query, env);
  std::vector<receipts::Envelope> envelopes;
  for (const fs::path& file : files) {
    const auto [envelope, record] = open_receipt(file);
    const std::string name = named(for_display(file));
    if (record.result != receipts::Result::kPassed)
      throw Failure(ExitCode::kRefused, name + " records a failed run", "Attach one that passed.");
    if (a_check_moved_git(record) ||
        (record.tree != revision.tree &&
         record.fingerprint != fingerprint_of(revision, env, AbsentSubmodules::kCount))) {
      throw Failure(
          ExitCode::kRefused,
          name + " is for other files than the commit has" +
              (record.unbound ? ": " + receipts::one_line(*record.unbound) : ""),
          "Commit exactly the files that were checked, or name the commit with --commit.");
    }
    envelopes.push_back(envelope);
  }
  for (const receipts::Envelope& envelope : envelopes) git::attach_receipt(revision, envelope);
  return {"Attached " + receipts::count_of(files.size(), "receipt") + " to " +
          revision.commit.substr(0, 12) + ". To share: verigate sync\n"};
}

}  // namespace verigate::runner
