#include "receipts/envelope.hpp"

#include <algorithm>

#include "receipts/base64.hpp"
#include "receipts/digest.hpp"
#include "receipts/json.hpp"

namespace verigate::receipts {
namespace {

constexpr std::size_t kMaxSignatures = 16;

std::string decoded(const Json& object, const std::string& key) {
  auto bytes = from_base64(object.text(key));
  if (!bytes) throw Malformed("its '" + key + "' is not base64");
  return std::move(*bytes);
}

}  // namespace

std::string pre_authentication_encoding(std::string_view type, std::string_view payload) {
  return "DSSEv1 " + std::to_string(type.size()) + " " + std::string(type) + " " +
         std::to_string(payload.size()) + " " + std::string(payload);
}

Envelope sign(std::string type, std::string payload, const Key& key) {
  Envelope envelope = {.type = std::move(type), .payload = std::move(payload)};
  envelope.signatures.push_back(
      {key.id(), key.sign(pre_authentication_encoding(envelope.type, envelope.payload))});
  return envelope;
}

bool is_signed_by(const Envelope& envelope, const Key& key) {
  const std::string message = pre_authentication_encoding(envelope.type, envelope.payload);
  return std::ranges::any_of(envelope.signatures, [&](const Signature& signature) {
    return key.accepts(message, signature.bytes);
  });
}

std::string write_envelope(const Envelope& envelope) {
  Json::Array signatures;
  for (const Signature& signature : envelope.signatures) {
    signatures.emplace_back(
        Json::Object{{"keyid", signature.key_id}, {"sig", to_base64(signature.bytes)}});
  }
  return Json(Json::Object{{"payloadType", envelope.type},
                           {"payload", to_base64(envelope.payload)},
                           {"signatures", signatures}})
      .dump();
}

Envelope read_envelope(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.size() > kMaxEnvelopeBytes) throw Malformed("it is larger than 16 MiB");
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw Malformed("it was saved as UTF-16, and a receipt is UTF-8");
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  const Json json = Json::parse(bytes);
  Envelope envelope = {.type = json.text("payloadType"), .payload = decoded(json, "payload")};
  for (const Json& signature : json.at("signatures").as<Json::Array>()) {
    if (envelope.signatures.size() == kMaxSignatures)
      throw Malformed("it has more than 16 signatures");
    const Json* hint = signature.find("keyid");
    const auto* key_id = hint == nullptr ? nullptr : std::get_if<std::string>(&hint->value());
    envelope.signatures.push_back(
        {.key_id = key_id == nullptr ? "" : *key_id, .bytes = decoded(signature, "sig")});
  }
  return envelope;
}

}  // namespace verigate::receipts
