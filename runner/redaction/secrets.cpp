#include "runner/redaction/secrets.hpp"

#include <unistd.h>

#include <algorithm>

#include <Poco/JSONString.h>
#include <Poco/NumberFormatter.h>
#include <Poco/String.h>
#include <re2/re2.h>

#include "receipts/base64.hpp"
#include "receipts/text.hpp"
#include "runner/redaction/plain_text.hpp"
#include "sandbox/os/split.hpp"
#include "sandbox/variables.hpp"

namespace verigate::runner {
namespace {

// Anything shorter would blot out ordinary words.
constexpr std::size_t kShortestSecret = 6;
constexpr std::size_t kPieceBytes = 1024;

bool looks_secret(const std::string& name, const std::string& value) {
  if (!sandbox::has_secret_name(name)) return false;
  static const RE2 kPointerName(
      "(?i)_(?:FILE|PATH|DIR|SOCK|SOCKET|PUBLIC_KEY|TTL|TIMEOUT|LIFETIME|EXPIRY|LENGTH|LIMIT|TYPE|"
      "STORE|BACKEND|HELPER|PROVIDER|ALGORITHM)$|(?:^|_)MAX_TOKENS$");
  // Settings, and the stock passwords of test databases.
  static const RE2 kPlainWord(
      "(?i)(?:en|dis)abled?|default|required|optional|unknown|undefined|production|development|"
      "staging|testing|example|sample|placeholder|password|secret|postgres(?:ql)?|mariadb|"
      "localhost|public|private|unused|ignore");
  if (RE2::FullMatch(value, kPlainWord)) return false;
  const bool is_path = value.starts_with('/') && access(value.c_str(), F_OK) == 0;
  return !is_path && !RE2::PartialMatch(name, kPointerName);
}

/// The part of base64 text that depends on the secret alone, for each way it can be aligned.
void add_base64(const std::string& secret, std::vector<std::string>& forms) {
  for (std::size_t skipped = 0; skipped < 3; ++skipped) {
    const std::string text = receipts::to_base64(std::string(skipped, '\0') + secret);
    const std::size_t first = (skipped * 4 + 2) / 3;
    const std::string core = text.substr(first, (skipped + secret.size()) * 4 / 3 - first);
    forms.insert(forms.end(), {core, Poco::translate(core, "+/", "-_"), text.substr(first)});
  }
}

/// As the base64 and openssl programs print it.
void add_wrapped_base64(const std::string& secret, std::vector<std::string>& forms) {
  const std::string text = receipts::to_base64(secret);
  for (const std::size_t width : {76U, 64U}) {
    for (std::size_t at = 0; text.size() > width && at < text.size(); at += width)
      forms.push_back(text.substr(at, std::min(width, std::max(secret.size() * 4 / 3, at) - at)));
  }
}

std::string url_encoded(const std::string& secret, std::string_view kept) {
  std::string text;
  for (const char letter : secret) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = std::isalnum(byte) != 0 || kept.find(letter) != std::string_view::npos;
    text +=
        plain ? std::string(1, letter) : "%" + Poco::NumberFormatter::formatHex(unsigned{byte}, 2);
  }
  return text;
}

std::string with_lower_case_escapes(std::string json) {
  for (std::size_t at = 0; (at = json.find("\\u", at)) != std::string::npos; at += 2)
    json.replace(at, 6, Poco::toLower(json.substr(at, 6)));
  return json;
}

std::vector<std::string> encodings_of(const std::string& secret) {
  std::vector<std::string> forms = {secret};
  // Libraries differ in what they leave as it is.
  for (const char* kept : {"-._~", "-._~/", "-._~!*'()", "-._*"}) {
    const std::string url = url_encoded(secret, kept);
    forms.insert(forms.end(), {url, Poco::replace(url, "%20", "+")});
  }
  for (const int options : {0, int{Poco::JSON_ESCAPE_UNICODE}}) {
    const std::string json =
        Poco::replace(Poco::toJSON(receipts::valid_text(secret), options), "\\/", "/");
    forms.insert(forms.end(),
                 {json, Poco::replace(json, "/", "\\/"), with_lower_case_escapes(json)});
  }
  add_base64(secret, forms);
  add_wrapped_base64(secret, forms);
  return forms;
}

/// A line of JSON, YAML, XML or an INI file that holds no value, and that other files share.
bool is_mere_syntax(const std::string& line) {
  static const RE2 kSyntax(
      R"((?:- )?"?[A-Za-z_$][A-Za-z_ .-]{0,31}"? ?: ?(?:[\[\]{}|>-]*|true|false|null),?|[\[\]{}, ]*|</?[A-Za-z]{1,20}>|\[[a-z ]{1,20}\])");
  return RE2::FullMatch(line, kSyntax);
}

}  // namespace

const std::vector<TokenShape>& token_shapes() {
  static const std::vector<TokenShape> kShapes = {
      {{"ghp_", "gho_", "ghu_", "ghr_", "npm_"}, "[[:alnum:]]{36,}"},
      {{"github_pat_"}, R"(\w{40,})"},
      {{"ghs_"}, R"([\w.-]{36,})"},
      {{"glpat-", "glrt-", "gldt-", "glptt-", "glft-", "gloas-", "glsoat-", "glcbt-"},
       R"([\w.-]{20,})"},
      {{"AKIA", "ASIA", "ABIA", "ACCA"}, R"([A-Z0-9]{16}\b)"},
      {{"sk-proj-", "sk-svcacct-", "sk-admin-", "sk-ant-"}, R"([\w-]{32,})"},
      {{"sk-", "gsk_"}, "[[:alnum:]]{48,}"},
      {{"xoxa-", "xoxb-", "xoxe-", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "xapp-"},
       "[[:alnum:]-]{10,}"},
      {{"hooks.slack.com/"}, R"(([\w/]{20,}))"},
      {{"pypi-AgEIcHlwaS5vcmc"}, R"([\w-]{50,})"},
      {{"AIza"}, R"([\w-]{35,})"},
      {{"sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "rk_prod_"},
       "[[:alnum:]]{10,}"},
      {{"eyJ"}, R"([\w-]{8,}\.ey[\w-]{8,}\.[\w-]*)"},
      {{"Bearer ", "bearer ", "BEARER "}, R"( *([\w.~+/-]{16,}=*))"},
      {{"Authorization: ", "authorization: ", "AUTHORIZATION: "},
       R"((?i:bearer|basic|token) +([\w.~+/-]+=*))"},
      // In a URL: a user name long enough to be a token, or else a password.
      {{"://"}, R"(([^\s/@:"']{20,}(?::[^\s/"]*)?)@)"},
      {{"://"}, R"([^\s/@:"']*:([^\s/"]+)@)"},
  };
  return kShapes;
}

std::vector<std::string> secret_values(const Environment& env) {
  std::vector<std::string> values;
  for (const auto& [name, value] : env) {
    if (looks_secret(name, value)) values.push_back(value);
  }
  return values;
}

std::vector<std::string> secrets_like_words(const Environment& env) {
  static const RE2 kWord("[A-Za-z][a-z]{5,13}|[A-Z]{6,14}|[0-9]{6,8}");
  std::vector<std::string> names;
  for (const auto& [name, value] : env) {
    if (value.size() >= kShortestSecret && looks_secret(name, value) &&
        RE2::FullMatch(value, kWord))
      names.push_back(name);
  }
  return names;
}

std::set<std::string> spellings_of(const std::string& secret) {
  std::set<std::string> spellings;
  if (secret.size() < kShortestSecret) return spellings;
  for (const std::string& form : encodings_of(secret)) {
    PlainText plain;
    const std::string text = plain.feed(form);
    const std::vector<std::string> lines = os::split(text + plain.finish(), '\n');
    for (const std::string& line : lines) {
      const std::string trimmed = Poco::trim(line);
      if (lines.size() > 1 && is_mere_syntax(trimmed)) continue;
      std::string_view rest = trimmed;
      // A long secret is matched piece by piece, which bounds what the redactor must hold back.
      while (rest.size() >= kShortestSecret) {
        const std::size_t size = rest.size() < 2 * kPieceBytes
                                     ? rest.size()
                                     : receipts::character_start(rest, kPieceBytes);
        spellings.emplace(rest.substr(0, size));
        rest.remove_prefix(size);
      }
    }
  }
  return spellings;
}

}  // namespace verigate::runner
