#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace verigate::receipts {

inline constexpr std::size_t kSha1Bytes = 20;
inline constexpr std::size_t kSha256Bytes = 32;

/// A SHA-256 value. A SHA-1 value, which only git's object ids need, fills the first 20 bytes.
struct Digest {
  std::array<char, kSha256Bytes> bytes{};

  [[nodiscard]] std::string_view raw() const { return {bytes.data(), bytes.size()}; }
  [[nodiscard]] std::string hex() const;
  bool operator==(const Digest&) const = default;
};

/// Reads 64 lowercase hex digits, or 40.
std::optional<Digest> parse_digest(std::string_view hex);

enum class Algorithm : std::uint8_t { kSha1, kSha256 };

class Hasher {
 public:
  explicit Hasher(Algorithm algorithm = Algorithm::kSha256);
  Hasher& add(std::string_view bytes);
  Digest finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

Digest sha256(std::string_view bytes);
Digest hmac_sha256(std::string_view key, std::string_view message);

}  // namespace verigate::receipts
