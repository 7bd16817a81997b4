#include "sandbox/clean_config.hpp"

#include <fcntl.h>

#include <re2/re2.h>

#include "sandbox/os/fd.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/os/split.hpp"
#include "sandbox/path_rules.hpp"
#include "sandbox/toolchains.hpp"
#include "sandbox/variables.hpp"

namespace verigate::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxConfigBytes = std::size_t{8} << 20U;
constexpr int kMaxIncludeDepth = 10;  // As in git.

/// A line of git's configuration, with its continuation lines.
struct GitLine {
  std::string header;
  std::string section;
  std::string key;
  std::string rest;  ///< All that follows the header.
};

std::vector<GitLine> git_lines(std::string_view text) {
  static const RE2 kLine(
      R"re(((?:\xEF\xBB\xBF)?[ \t]*\[([\w-]*)(?:"(?:[^"\\\n]|\\.)*"|[^\]"\n])*\])?([ \t]*(?:([A-Za-z][\w-]*)(?:[^\\\n]|\\\r?\n|\\.?)*|.*)\n?))re",
      RE2::Latin1);
  std::vector<GitLine> lines;
  re2::StringPiece rest(text.data(), text.size());
  GitLine line;
  while (!rest.empty() &&
         RE2::Consume(&rest, kLine, &line.header, &line.section, &line.rest, &line.key)) {
    if (line.header.empty() && !lines.empty()) line.section = lines.back().section;
    lines.push_back(line);
  }
  return lines;
}

bool is_credential(const GitLine& line) {
  // Signing goes too: its keys are hidden, so every commit would fail.
  static const RE2 kSetting(
      R"((?i)credential\..*|.*\.(?:extraheader|cookiefile|askpass|.*pass|gpgsign|forcesignannotated))");
  static const RE2 kOwnName(R"((?i)(?:alias|color|pretty)\..*)");
  const std::string setting = line.section + "." + line.key;
  return !line.key.empty() && !RE2::FullMatch(setting, kOwnName) &&
         (RE2::FullMatch(setting, kSetting) || has_secret_name(line.key));
}

fs::path path_in(const GitLine& line, const fs::path& base, const Environment& host) {
  static const RE2 kValue(R"re(=[ \t]*(?:"([^"\n]*)"|([^#;\n]*[^#;\s])))re", RE2::Latin1);
  std::string quoted;
  std::string plain;
  RE2::PartialMatch(line.rest, kValue, &quoted, &plain);
  const std::string value = quoted + plain;
  return value.starts_with("~/") ? home_of(host).value_or("") / value.substr(2) : base / value;
}

/// Returns the host's text, or nothing if there is no such file.
template <typename Clean>
std::string show_clean(Policy& policy, const fs::path& file, const Clean& clean,
                       bool fixed_place = false) {
  const auto resolved = file.is_absolute() ? os::resolve(file) : std::nullopt;
  if (!resolved || !fs::is_regular_file(resolved->path)) return "";
  const os::Fd fd(open(resolved->path.c_str(), O_RDONLY | O_CLOEXEC));
  const Access access = access_of(policy, resolved->path);
  if (!fd || access == Access::kHidden || access == Access::kReplaced) return "";
  std::string text = os::read_all(fd.get(), kMaxConfigBytes);
  std::string cleaned = clean(text);
  keep_links(*resolved, policy);
  if (cleaned != text || access == Access::kPrivate) {
    policy.paths.push_back({.path = resolved->path,
                            .access = Access::kReplaced,
                            .optional = true,
                            .content = std::move(cleaned),
                            .best_effort = true,
                            .fixed_place = fixed_place});
  }
  return text;
}

void show_git_config(Policy& policy, const fs::path& file, const Environment& host, int depth) {
  static const RE2 kInclude(R"((?i)include(?:if)?\.path)");
  static const RE2 kNeeded(
      R"((?i)core\.(?:excludes|attributes)file|commit\.template|init\.templatedir)");
  for (const GitLine& line : git_lines(show_clean(policy, file, clean_git_config, depth > 0))) {
    const std::string setting = line.section + "." + line.key;
    if (RE2::FullMatch(setting, kNeeded)) show(policy, path_in(line, "", host));
    if (RE2::FullMatch(setting, kInclude) && depth < kMaxIncludeDepth) {
      show_git_config(policy, path_in(line, file.parent_path(), host), host, depth + 1);
    }
  }
}

}  // namespace

std::string without_userinfo(std::string text) {
  // In ssh://git@host, the user is no secret and is needed.
  static const RE2 kUserinfo(R"((?i)(https?://)[^/\s"<]*@|(://)[^/\s"<:]*:[^/\s"<]*@)",
                             RE2::Latin1);
  RE2::GlobalReplace(&text, kUserinfo, R"(\1\2)");
  return text;
}

std::string clean_git_config(std::string_view text) {
  std::string cleaned;
  for (const GitLine& line : git_lines(text))
    cleaned += line.header + (is_credential(line) ? "\n" : line.rest);
  return without_userinfo(std::move(cleaned));
}

std::string clean_maven_settings(std::string text) {
  static const RE2 kSecret(
      R"((?is)<!--.*?-->|<servers\b[^>/]*>.*?</servers\s*>|<proxies\b[^>/]*>.*?</proxies\s*>|)"
      R"(<[\w.-]*(?:passw|passphrase|token|secret|key|login)[\w.-]*>(?:[^<]|<!\[CDATA\[.*?\]\]>)*</[\w.-]*>)",
      RE2::Latin1);
  RE2::GlobalReplace(&text, kSecret, "");
  return without_userinfo(std::move(text));
}

std::string clean_cargo_config(std::string text) {
  static const RE2 kToken(R"re((?m)^[\w. \t"-]*\b(?:token|secret-key)"?[ \t]*=.*$)re", RE2::Latin1);
  RE2::GlobalReplace(&text, kToken, "");
  return without_userinfo(std::move(text));
}

std::string clean_npm_config(std::string_view text) {
  // Credentials start with '_' or '//', but for a client certificate.
  static const RE2 kPlain(R"(\s*((?:@[\w.-]+:)?[a-z][a-z-]*)\s*=.*)", RE2::Latin1);
  std::string cleaned;
  for (const std::string& line : os::split(text, '\n')) {
    if (std::string key;
        RE2::FullMatch(line, kPlain, &key) && key != "key" && key != "otp" && !has_secret_name(key))
      cleaned.append(line) += '\n';
  }
  return without_userinfo(std::move(cleaned));
}

void show_git_config(Policy& policy, const fs::path& file, const Environment& host) {
  show_git_config(policy, file, host, 1);
}

void show_tool_configs(Policy& policy, const Environment& host) {
  const fs::path home = home_of(host).value_or("");
  const auto place = [&](const char* variable, const fs::path& otherwise) {
    return host.contains(variable) ? fs::path(host.at(variable)) : otherwise;
  };
  show_git_config(policy, place("GIT_CONFIG_SYSTEM", "/etc/gitconfig"), host, 0);
  show_git_config(policy, place("GIT_CONFIG_GLOBAL", home / ".gitconfig"), host, 0);
  show_git_config(policy, place("XDG_CONFIG_HOME", home / ".config") / "git/config", host, 0);
  for (const fs::path& folder : std::set{home, home_of({}).value_or("")}) {
    show_clean(policy, folder / ".m2/settings.xml", clean_maven_settings);
    show_clean(policy, folder / ".npmrc", clean_npm_config);
  }
  for (const char* name : {"config", "config.toml"}) {
    show_clean(policy, place("CARGO_HOME", home / ".cargo") / name, clean_cargo_config);
  }
}

void show_installer_configs(Policy& policy, const Environment& host) {
  const fs::path home = home_of(host).value_or("");
  const fs::path config =
      host.contains("XDG_CONFIG_HOME") ? fs::path(host.at("XDG_CONFIG_HOME")) : home / ".config";
  for (const fs::path& file :
       {config / "pip/pip.conf", home / ".pip/pip.conf", config / "uv/uv.toml"})
    show_clean(policy, file, without_userinfo);
}

}  // namespace verigate::sandbox
