// The part of the pre-push hook that signs commits off.

#pragma once

#include "runner/commands/sign_off.hpp"

namespace verigate::runner {

/// The matrix's entry for the signing key.
std::optional<matrix::Signer> own_entry(const matrix::Matrix& matrix,
                                        const std::optional<fs::path>& key_file,
                                        const Environment& env);

/// For one who has no such entry in a matrix with signers.
inline constexpr const char* kNotASigner =
    "your key is not among the matrix's signers, so nothing is signed off. VERIGATE_KEY comes "
    "first, and then the key "
    "that 'verigate keygen --ed25519 --save' prints.\n";

/// Attaches the receipts, and then sends them all at once. No failure of that stops a push.
class SignOffs {
 public:
  SignOffs(const Environment& env, Console& console) : env_(env), console_(console) {}

  void attach(const git::Revision& commit, const WeighedSignOffs& weighed);
  void send(const git::Location& location, git::Reader& reader,
            const std::optional<std::string>& remote) const;
  /// Tells the user to send them.
  void put_off() const;

 private:
  const Environment& env_;
  Console& console_;
  std::optional<std::string> signer_;  ///< Once there is something to send.
};

}  // namespace verigate::runner
