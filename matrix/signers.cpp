#include "matrix/signers.hpp"

#include <re2/re2.h>

#include "matrix/fields.hpp"

namespace verigate::matrix {
namespace {

/// A name goes into GitLab's dotenv files, which have no quoting, and into lists with commas.
std::string parse_signer_name(const Field& entry) {
  static const RE2 kName(R"([\pL\pN][\pL\pM\pN _.@+'-]*)");
  if (entry.key.size() <= 100 && RE2::FullMatch(entry.key, kName)) return entry.key;
  throw MatrixError(
      entry.where, in_quotes(entry.key) + " is not a valid name for a signer",
      "Use up to 100 bytes of letters, digits, spaces and _.@+'- and start with a letter or "
      "digit.");
}

/// No message quotes the text, which may be a secret that was pasted by mistake.
std::string parse_public_key(const std::string& text, const Location& where) {
  static const RE2 kWrapping(R"(-----(?:BEGIN|END)\s+PUBLIC\s+KEY-----|\s)");
  // The DER of every Ed25519 key starts with the same bytes.
  static const RE2 kPublic("MCowBQYDK2VwAyEA[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=");
  static const RE2 kPrivate("PRIVATE KEY|MC4CAQAwBQYDK2Vw");
  std::string line = text;
  RE2::GlobalReplace(&line, kWrapping, "");
  if (RE2::FullMatch(line, kPublic)) return line;
  if (RE2::PartialMatch(text, kPrivate))
    throw MatrixError(where, "this is a private key, with which any reader could sign",
                      "Make a new one if it was committed, and list what 'verigate keygen "
                      "--public' prints.");
  throw MatrixError(where,
                    text.starts_with("ssh-") ? "this is an SSH key, which verigate cannot sign with"
                                             : "this is not one Ed25519 public key",
                    "Give what 'verigate keygen --public' prints, or its line that starts with "
                    "MCowBQYDK2VwAyEA.");
}

}  // namespace

std::vector<Signer> read_signers(const Field& field) {
  if (field.value->kind == Node::Kind::kList || field.value->kind == Node::Kind::kScalar)
    throw MatrixError(field.where, "'signers' maps names to public keys",
                      "Write indented lines like 'laptop: MCowBQYDK2VwAyEA...'.");
  if (field.value->fields.size() > kMaxSigners)
    throw MatrixError(field.where,
                      "a matrix lists at most " + std::to_string(kMaxSigners) + " signers",
                      "Remove those that are no longer in use.");
  std::vector<Signer> signers;
  Faults faults;
  for (const Field& entry : field.value->fields) {
    faults.attempt([&] {
      Signer signer = {parse_signer_name(entry), value_of(entry, parse_public_key)};
      const auto twin = std::ranges::find(signers, signer.key, &Signer::key);
      // Removing one of the two would seem to revoke the key.
      if (twin != signers.end())
        throw MatrixError(entry.where, "this key is already listed as " + in_quotes(twin->name),
                          "List each key once.");
      signers.push_back(std::move(signer));
    });
  }
  faults.throw_if_any();
  return signers;
}

}  // namespace verigate::matrix
