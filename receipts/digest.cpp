#include "receipts/digest.hpp"

#include <sstream>
#include <stdexcept>

#include <Poco/HexBinaryEncoder.h>

// OpenSSL's newer interface allocates for every digest, and takes milliseconds to start.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

namespace verigate::receipts {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not compute a digest");
}

template <typename Context, std::size_t kSize>
Context* as(std::array<char, kSize>& storage) {
  static_assert(sizeof(Context) <= kSize);
  return reinterpret_cast<Context*>(storage.data());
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

Hasher::Hasher(Algorithm algorithm) : algorithm_(algorithm) {
  require((algorithm_ == Algorithm::kSha1 ? SHA1_Init(as<SHA_CTX>(context_))
                                          : SHA256_Init(as<SHA256_CTX>(context_))) == 1);
}

Hasher& Hasher::add(std::string_view bytes) {
  require((algorithm_ == Algorithm::kSha1
               ? SHA1_Update(as<SHA_CTX>(context_), bytes.data(), bytes.size())
               : SHA256_Update(as<SHA256_CTX>(context_), bytes.data(), bytes.size())) == 1);
  return *this;
}

Digest Hasher::finish() {
  Digest digest;
  require((algorithm_ == Algorithm::kSha1
               ? SHA1_Final(buffer_of(digest), as<SHA_CTX>(context_))
               : SHA256_Final(buffer_of(digest), as<SHA256_CTX>(context_))) == 1);
  return digest;
}

Digest sha256(std::string_view bytes) { return Hasher().add(bytes).finish(); }

Digest hmac_sha256(std::string_view key, std::string_view message) {
  Digest digest;
  require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
               reinterpret_cast<const unsigned char*>(message.data()), message.size(),
               buffer_of(digest), nullptr) != nullptr);
  return digest;
}

}  // namespace verigate::receipts
