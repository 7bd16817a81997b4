#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace verigate::receipts {

/// A key decides the algorithm. A receipt never does.
class Key {
 public:
  enum class Kind : std::uint8_t { kHmac, kPrivate, kPublic };

  /// Ed25519 if the text is PEM, else an HMAC secret. Throws Malformed.
  static Key parse(const std::string& text);
  /// From the base64 line of an Ed25519 public key's PEM. Throws Malformed.
  static Key from_public_line(const std::string& line);
  /// A new Ed25519 private key, as PEM.
  static std::string generate_ed25519();

  [[nodiscard]] Kind kind() const { return kind_; }
  /// The text that must stay secret; empty for a public key.
  [[nodiscard]] const std::string& secret() const { return secret_; }
  /// A public name. It tells keys apart, and proves nothing.
  [[nodiscard]] std::string id() const;
  /// These two are not for kHmac.
  [[nodiscard]] std::string public_pem() const;
  [[nodiscard]] std::string public_line() const;

  /// Not for kPublic.
  [[nodiscard]] std::string sign(std::string_view message) const;
  [[nodiscard]] bool accepts(std::string_view message, std::string_view signature) const;

 private:
  Kind kind_ = Kind::kHmac;
  std::string secret_;
  std::string public_bytes_;
};

}  // namespace verigate::receipts
