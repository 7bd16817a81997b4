#include "receipts/digest.hpp"

#include <stdexcept>

#include <openssl/evp.h>
#include <openssl/hmac.h>

namespace verigate::receipts {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not compute a digest");
}

/// Fetched once: OpenSSL 3 would otherwise look the algorithm up under a lock for every file.
const EVP_MD* implementation(Algorithm algorithm) {
  static const EVP_MD* const kSha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  if (algorithm == Algorithm::kSha256) return kSha256;
  static const EVP_MD* const kSha1 = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  return kSha1;
}

unsigned char* buffer_of(Digest& digest) {
  return reinterpret_cast<unsigned char*>(digest.bytes.data());
}

}  // namespace

std::string Digest::hex() const {
  std::string text;
  for (const char byte : bytes) {
    text += kHexDigits[static_cast<unsigned char>(byte) / 16];
    text += kHexDigits[static_cast<unsigned char>(byte) % 16];
  }
  return text;
}

std::optional<Digest> parse_digest(std::string_view hex) {
  if (hex.size() != 2 * kSha256Bytes && hex.size() != 2 * kSha1Bytes) return std::nullopt;
  if (hex.find_first_not_of(kHexDigits) != std::string_view::npos) return std::nullopt;
  Digest digest;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    digest.bytes.at(i / 2) =
        static_cast<char>(kHexDigits.find(hex[i]) * 16 + kHexDigits.find(hex[i + 1]));
  }
  return digest;
}

Hasher::Hasher(Algorithm algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require(context_ && EVP_DigestInit_ex(context_.get(), implementation(algorithm), nullptr) == 1);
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
  require(HMAC(implementation(Algorithm::kSha256), key.data(), static_cast<int>(key.size()),
               reinterpret_cast<const unsigned char*>(message.data()), message.size(),
               buffer_of(digest), nullptr) != nullptr);
  return digest;
}

}  // namespace verigate::receipts
