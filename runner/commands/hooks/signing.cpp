#include "runner/commands/hooks/signing.hpp"

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/commands/sync.hpp"
#include "runner/git/notes.hpp"
#include "runner/store/keys.hpp"

namespace verigate::runner {

std::optional<matrix::Signer> own_entry(const matrix::Matrix& matrix,
                                        const std::optional<fs::path>& key_file,
                                        const Environment& env) {
  if (matrix.signers.empty()) return std::nullopt;
  const receipts::Key key = existing_key(key_file, env).key;
  if (key.kind() != receipts::Key::Kind::kPrivate) return std::nullopt;
  const auto entry = std::ranges::find(matrix.signers, key.public_line(), &matrix::Signer::key);
  return entry == matrix.signers.end() ? std::nullopt : std::optional(*entry);
}

void SignOffs::attach(const git::Revision& commit, const WeighedSignOffs& weighed) {
  const auto warn = [&](const std::string& why) {
    console_.warn(commit.commit.substr(0, 12) + " is not signed off: " + receipts::one_line(why));
  };
  if (!weighed.latest) return warn(weighed.rejections.at(0).problem);
  try {
    git::attach_receipt(commit, weighed.latest->receipt);
    signer_ = weighed.latest->sign_off().signer;
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

void SignOffs::put_off() const {
  if (signer_)
    console_.print(
        "verigate: this push has the notes as they were, so run 'verigate sync' after it\n");
}

void SignOffs::send(const git::Location& location, git::Reader& reader,
                    const std::optional<std::string>& remote) const try {
  if (!signer_) return;
  console_.flush();
  const git::Remote target(location, reader, remote, git::Remote::Caller::kHook, env_);
  sync_notes(location, reader, target);
  console_.print(receipts::join(
      {"verigate: signed off as ", named(*signer_), "; ", target.title(), " has the receipt\n"},
      ""));
} catch (const std::exception& error) {
  console_.warn("the push goes on, but its receipt was not sent, so CI will run the checks: " +
                receipts::one_line(error.what()));
  console_.print("verigate: 'verigate sync' sends it later\n");
}

}  // namespace verigate::runner
