#include "receipts/digest.hpp"

#include <sstream>
#include <stdexcept>

#include <Poco/HexBinaryEncoder.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

namespace verigate::receipts {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not compute a digest");
}

/// Fetched once, which spares every digest a lock. Reading openssl.cnf would only slow the start,
/// and tidying up the exit.
const EVP_MD* fetched(Algorithm algorithm) {
  static const bool kReady =
      OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr) == 1;
  static const std::array kMethods = {EVP_MD_fetch(nullptr, "SHA1", nullptr),
                                      EVP_MD_fetch(nullptr, "SHA256", nullptr)};
  require(kReady);
  return kMethods.at(static_cast<std::size_t>(algorithm));
}

unsigned char* buffer_of(Digest& digest) {
  return reinterpret_cast<unsigned char*>(digest.bytes.data());
}

}  // namespace

std::string Digest::hex() const {
  std::ostringstream text;
  Poco::HexBinaryEncoder(text) << raw();
  return text.str();
}

std::optional<Digest> parse_digest(std::string_view hex) {
  if (hex.size() != 2 * kSha256Bytes && hex.size() != 2 * kSha1Bytes) return std::nullopt;
  // OpenSSL would take capitals too, and two texts could then stand for one digest.
  if (hex.find_first_not_of("0123456789abcdef") != std::string_view::npos) return std::nullopt;
  Digest digest;
  require(OPENSSL_hexstr2buf_ex(buffer_of(digest), kSha256Bytes, nullptr, std::string(hex).c_str(),
                                '\0') == 1);
  return digest;
}

Hasher::Hasher(Algorithm algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require(context_ && EVP_DigestInit_ex(context_.get(), fetched(algorithm), nullptr) == 1);
}

Hasher& Hasher::add(std::string_view bytes) {
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
  return *this;
}

Digest Hasher::finish() {
  Digest digest;
  require(EVP_DigestFinal_ex(context_.get(), buffer_of(digest), nullptr) == 1);
  return digest;
}

Digest sha256(std::string_view bytes) { return Hasher().add(bytes).finish(); }

Digest hmac_sha256(std::string_view key, std::string_view message) {
  Digest digest;
  require(HMAC(fetched(Algorithm::kSha256), key.data(), static_cast<int>(key.size()),
               reinterpret_cast<const unsigned char*>(message.data()), message.size(),
               buffer_of(digest), nullptr) != nullptr);
  return digest;
}

}  // namespace verigate::receipts
