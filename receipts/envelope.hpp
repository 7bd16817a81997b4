#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "receipts/key.hpp"

// DSSE envelopes.
namespace verigate::receipts {

inline constexpr std::size_t kMaxEnvelopeBytes = std::size_t{16} << 20U;

struct Signature {
  std::string key_id;
  std::string bytes;
};

struct Envelope {
  std::string type;
  std::string payload;
  std::vector<Signature> signatures;
};

/// The bytes that are signed.
std::string pre_authentication_encoding(std::string_view type, std::string_view payload);

Envelope sign(std::string type, std::string payload, const Key& key);
bool is_signed_by(const Envelope& envelope, const Key& key);

std::string write_envelope(const Envelope& envelope);

/// Leaves the payload unparsed. Throws Malformed.
Envelope read_envelope(std::string_view bytes);

}  // namespace verigate::receipts
