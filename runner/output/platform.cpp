#include "runner/output/platform.hpp"

#include <ctime>

#include <Poco/NumberFormatter.h>

#include "receipts/text.hpp"

namespace verigate::runner {
namespace {

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  // GitHub looks for `::` commands first, but a `##[` inside one is broken up all the same.
  for (const char letter : Defuser(Platform::kGithub).feed(receipts::printable(text))) {
    result += special.find(letter) == std::string_view::npos
                  ? std::string(1, letter)
                  : "%" + Poco::NumberFormatter::formatHex(int{letter}, 2);
  }
  return result;
}

std::string gitlab_marker(const std::string& kind, const std::string& name,
                          const std::string& options) {
  return "\033[0Ksection_" + kind + ":" + std::to_string(std::time(nullptr)) + ":verigate_" + name +
         options + "\r\033[0K";
}

}  // namespace

Platform platform_of(const Environment& env) {
  if (sandbox::value_of(env, "GITHUB_ACTIONS") == "true") return Platform::kGithub;
  return sandbox::value_of(env, "GITLAB_CI") == "true" ? Platform::kGitlab : Platform::kPlain;
}

std::string Defuser::feed(std::string_view text) {
  if (!active_) return std::string(text);
  std::string out;
  out.reserve(text.size());
  for (const char byte : text) {
    if ((byte == ':' && after_leading_colon_) || (byte == '[' && hashes_ >= 2)) out += ' ';
    out += byte;
    // The runner trims Unicode blanks, and its comparisons may pass over invisible characters.
    if (static_cast<unsigned char>(byte) >= 0x80) continue;
    after_leading_colon_ = byte == ':' && line_is_blank_;
    line_is_blank_ = byte == '\n' || byte == '\r' || (line_is_blank_ && byte <= ' ');
    hashes_ = byte == '#' ? std::min(hashes_ + 1, 2) : 0;
  }
  return out;
}

std::string github_command(std::string_view name,
                           const std::vector<std::pair<std::string, std::string>>& properties,
                           std::string_view data) {
  constexpr std::size_t kMaxMessageBytes = 3000;
  std::string line = "::" + std::string(name);
  for (const auto& property : properties)
    line += (&property == properties.data() ? " " : ",") + property.first + "=" +
            escaped(property.second, "%\n:,");
  return line + "::" + escaped(receipts::shortened(data, kMaxMessageBytes), "%\n") + "\n";
}

std::string open_section(Platform platform, const std::string& name) {
  if (platform == Platform::kGithub) return github_command("group", {}, name);
  return platform == Platform::kGitlab
             ? gitlab_marker("start", name, "[collapsed=true]") + name + "\n"
             : "";
}

std::string close_section(Platform platform, const std::string& name) {
  if (platform == Platform::kGithub) return github_command("endgroup", {}, "");
  return platform == Platform::kGitlab ? gitlab_marker("end", name, "") + "\n" : "";
}

}  // namespace verigate::runner
