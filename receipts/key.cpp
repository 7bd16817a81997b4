#include "receipts/key.hpp"

#include <memory>

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "receipts/base64.hpp"
#include "receipts/digest.hpp"
#include "receipts/json.hpp"

namespace verigate::receipts {
namespace {

using Pair = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Stream = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

constexpr std::size_t kPublicBytes = 32;
constexpr std::size_t kSignatureBytes = 64;
/// What precedes those bytes in the DER of every public key: twelve bytes, in base64.
constexpr std::string_view kPublicOpening = "MCowBQYDK2VwAyEA";

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* buffer_of(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

void require(int result) {
  if (result != 1) throw std::runtime_error("OpenSSL could not use the key");
}

Pair read_pem(const std::string& text, Key::Kind kind) {
  const Stream stream(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  const auto never_ask = [](char*, int, int, void*) { return -1; };
  return {(kind == Key::Kind::kPublic ? PEM_read_bio_PUBKEY : PEM_read_bio_PrivateKey)(
              stream.get(), nullptr, never_ask, nullptr),
          EVP_PKEY_free};
}

template <typename Write>
std::string write_pem(const Write& write) {
  const Stream stream(BIO_new(BIO_s_mem()), BIO_free);
  require(write(stream.get()));
  char* text = nullptr;
  const long size = BIO_get_mem_data(stream.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

Pair public_half(std::string_view bytes) {
  return {EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes_of(bytes), bytes.size()),
          EVP_PKEY_free};
}

}  // namespace

Key Key::parse(const std::string& text) {
  Key key;
  key.secret_ = text;
  // As an HMAC secret, a public key would let anybody sign.
  if (text.starts_with("ssh-") || text.starts_with("ecdsa-sha2-"))
    throw Malformed("is an SSH public key");
  if (text.find("-----BEGIN") == std::string::npos) return key;
  key.kind_ = text.find("PRIVATE KEY-----") != std::string::npos ? Kind::kPrivate : Kind::kPublic;
  const Pair pair = read_pem(text, key.kind_);
  if (!pair || EVP_PKEY_get_id(pair.get()) != EVP_PKEY_ED25519)
    throw Malformed("is PEM, but not an unencrypted Ed25519 key with its line breaks");
  std::size_t size = kPublicBytes;
  key.public_bytes_.resize(size);
  require(EVP_PKEY_get_raw_public_key(pair.get(), buffer_of(key.public_bytes_), &size));
  if (key.kind_ == Kind::kPublic) key.secret_.clear();
  return key;
}

Key Key::from_public_line(const std::string& line) {
  Key key;
  key.kind_ = Kind::kPublic;
  if (line.starts_with(kPublicOpening))
    key.public_bytes_ = from_base64(line.substr(kPublicOpening.size())).value_or("");
  if (key.public_bytes_.size() != kPublicBytes) throw Malformed("is no Ed25519 public key");
  return key;
}

std::string Key::generate_ed25519() {
  const Pair pair(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  return write_pem([&](BIO* stream) {
    return PEM_write_bio_PrivateKey(stream, pair.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string Key::id() const {
  using namespace std::string_literals;
  if (kind_ == Kind::kHmac) return hmac_sha256(secret_, "verigate key id").hex().substr(0, 16);
  // SSH's fingerprint. cosign passes over a signature that has any other id.
  const std::string text =
      to_base64(sha256("\0\0\0\x0bssh-ed25519\0\0\0\x20"s + public_bytes_).raw());
  return "SHA256:" + text.substr(0, text.find('='));
}

std::string Key::public_pem() const {
  return write_pem(
      [&](BIO* stream) { return PEM_write_bio_PUBKEY(stream, public_half(public_bytes_).get()); });
}

std::string Key::public_line() const {
  return std::string(kPublicOpening) + to_base64(public_bytes_);
}

std::string Key::sign(std::string_view message) const {
  if (kind_ == Kind::kHmac) return std::string(hmac_sha256(secret_, message).raw());
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(kSignatureBytes, '\0');
  std::size_t size = signature.size();
  require(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr,
                             read_pem(secret_, Kind::kPrivate).get()));
  require(EVP_DigestSign(context.get(), buffer_of(signature), &size, bytes_of(message),
                         message.size()));
  return signature;
}

bool Key::accepts(std::string_view message, std::string_view signature) const {
  if (kind_ == Kind::kHmac) {
    return signature.size() == kSha256Bytes &&
           CRYPTO_memcmp(signature.data(), sign(message).data(), kSha256Bytes) == 0;
  }
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr,
                               public_half(public_bytes_).get()));
  return EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(message),
                          message.size()) == 1;
}

}  // namespace verigate::receipts
