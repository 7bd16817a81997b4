#include "matrix/values.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cmath>
#include <map>

#include <climits>
#include <re2/re2.h>

#include "matrix/suggest.hpp"

namespace verigate::matrix {
namespace {

// Linux refuses a single argument or variable of 128 KiB.
constexpr std::size_t kMaxArgumentBytes = 128'000;

const std::vector<std::string_view> kProfiles = {"ci", "filtered", "development"};
const std::vector<std::string_view> kNetworkModes = {"blocked", "filtered", "allowed"};
const std::vector<std::string_view> kDecisions = {"allow", "sandboxed", "escalated", "forbidden"};
const std::vector<std::string_view> kBackends = {"auto", "namespaces", "landlock", "none"};
const std::vector<std::string_view> kWorkspaceModes = {"in-place", "isolated", "read-only"};

template <typename Enum>
Enum parse_choice(const std::string& text, const Location& where, const std::string& what,
                  const std::vector<std::string_view>& names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == text) return static_cast<Enum>(i);
  }
  throw MatrixError(where, "unknown " + what + " " + in_quotes(text), suggest(text, names));
}

bool is_below_workspace(const std::string& path) {
  static const RE2 kOutside(R"(^/|(^|/)(\.\.|\.git)(/|$)|^[./]*$)");
  return !RE2::PartialMatch(path, kOutside);
}

/// Milliseconds, or zero for text that is no duration.
double sum_duration(const std::string& text) {
  static const RE2 kSeconds(R"((\d+(?:\.\d+)?))");
  static const RE2 kPart(R"((\d+(?:\.\d+)?) ?(ms|s|m|h|d) ?)");
  static const std::map<std::string, double> kUnits = {
      {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
  double number = 0;
  if (RE2::FullMatch(text, kSeconds, &number)) return number * kUnits.at("s");
  double total = 0;
  std::string unit;
  re2::StringPiece rest(text);
  while (RE2::Consume(&rest, kPart, &number, &unit)) total += number * kUnits.at(unit);
  return rest.empty() ? total : 0;
}

}  // namespace

std::chrono::milliseconds parse_duration(const std::string& text, const Location& where) {
  constexpr std::chrono::milliseconds kLongest = std::chrono::days(365);
  const double total = sum_duration(text);
  if (total < 1 || total > static_cast<double>(kLongest.count())) {
    throw MatrixError(where, in_quotes(text) + " is not a duration between 1ms and 365d",
                      "Write it like 90s, 10m, 1m30s or 1.5h.");
  }
  return std::chrono::milliseconds(std::llround(total));
}

ByteSize parse_size(const std::string& text, const Location& where) {
  static const RE2 kSize(R"((?i)(\d{1,12}(?:\.\d+)?) ?(?:b|([kmg])(ib?|b)?)?)");
  double number = 0;
  std::string prefix;
  std::string suffix;
  if (!RE2::FullMatch(text, kSize, &number, &prefix, &suffix)) {
    throw MatrixError(where, in_quotes(text) + " is not a size", "Write it like 512KiB or 4MiB.");
  }
  const double base = suffix == "b" || suffix == "B" ? 1000 : 1024;
  const std::size_t power = prefix.empty() ? 0 : std::string_view("kKmMgG").find(prefix) / 2 + 1;
  constexpr double kLargest = 1e18;
  return {static_cast<std::uint64_t>(std::fmin(number * std::pow(base, power), kLargest))};
}

std::uint64_t parse_count(const std::string& text, const Location& where, std::uint64_t least,
                          std::uint64_t most) {
  std::uint64_t count = 0;
  if (RE2::FullMatch(text, R"((\d+))", &count) && count >= least && count <= most) return count;
  throw MatrixError(where,
                    in_quotes(text) + " is not a number from " + std::to_string(least) + " to " +
                        std::to_string(most),
                    most < 1024 ? "Write it in digits, like 2." : "Write it in digits, like 1024.");
}

bool parse_boolean(const std::string& text, const Location& where) {
  static const RE2 kTrue("(?i)true|yes|on");
  static const RE2 kFalse("(?i)false|no|off");
  if (RE2::FullMatch(text, kTrue)) return true;
  if (RE2::FullMatch(text, kFalse)) return false;
  throw MatrixError(where, in_quotes(text) + " is not a boolean", "Write true or false.");
}

Profile parse_profile(const std::string& text, const Location& where) {
  return parse_choice<Profile>(text, where, "profile", kProfiles);
}

WorkspaceMode parse_workspace_mode(const std::string& text, const Location& where) {
  return parse_choice<WorkspaceMode>(text, where, "workspace mode", kWorkspaceModes);
}

Backend parse_backend(const std::string& text, const Location& where) {
  return parse_choice<Backend>(text, where, "sandbox", kBackends);
}

NetworkMode parse_network_mode(const std::string& text, const Location& where) {
  return parse_choice<NetworkMode>(text, where, "network mode", kNetworkModes);
}

Decision parse_decision(const std::string& text, const Location& where) {
  return parse_choice<Decision>(text, where, "decision", kDecisions);
}

std::string parse_check_name(const std::string& text, const Location& where) {
  static const RE2 kName("[A-Za-z0-9][A-Za-z0-9_.-]{0,63}");
  if (RE2::FullMatch(text, kName)) return text;
  throw MatrixError(
      where, in_quotes(text) + " is not a valid check name",
      "Use 1 to 64 letters, digits, '_', '.' or '-', starting with a letter or digit.");
}

std::string parse_variable_name(const std::string& text, const Location& where) {
  static const RE2 kName("[A-Za-z_][A-Za-z0-9_.-]{0,255}");
  if (text == "VERIGATE_KEY") {
    throw MatrixError(where, "VERIGATE_KEY is the signing key, which no check may have",
                      "Remove it; a check that holds the key could forge receipts.");
  }
  if (RE2::FullMatch(text, kName)) return text;
  throw MatrixError(where, in_quotes(text) + " is not a valid variable name",
                    "Use letters, digits and '_', starting with a letter or '_'.");
}

std::string parse_variable_pattern(const std::string& text, const Location& where) {
  static const RE2 kPattern("[A-Za-z_*][A-Za-z0-9_.*-]{0,255}");
  if (text.find_first_of("*?[") == std::string::npos) return parse_variable_name(text, where);
  if (RE2::FullMatch(text, kPattern)) return text;
  throw MatrixError(where, in_quotes(text) + " is not a valid pattern for variables' names",
                    "Use letters, digits and '_', and '*' for any text, like 'E2E_*'.");
}

std::string parse_redact_pattern(const std::string& text, const Location& where) {
  const RE2 pattern(text, RE2::Quiet);
  if (!pattern.ok()) {
    throw MatrixError(where, "invalid redact pattern: " + pattern.error(),
                      "Use RE2 syntax, which has no look-around and no back-references.");
  }
  if (RE2::FullMatch("", pattern)) {
    throw MatrixError(where, "redact pattern " + in_quotes(text) + " matches empty text",
                      "Make it match at least one character, for example with '+' for '*'.");
  }
  return text;
}

std::string parse_ignore_pattern(const std::string& text, const Location& where) {
  if (!text.empty() && text.find_first_of("\r\n") == std::string::npos) return text;
  throw MatrixError(where, "an ignore pattern must be one line that is not empty",
                    "Give each pattern its own list item.");
}

std::string parse_workspace_pattern(const std::string& text, const Location& where) {
  static const RE2 kOutside(R"(^!?~/|(?:^!?|/)\.\.(?:/|$))");
  if (RE2::PartialMatch(text, kOutside)) {
    throw MatrixError(where, in_quotes(text) + " is not below the matrix's folder",
                      "Write it as in a .gitignore there, or move the matrix up and use 'cwd'. "
                      "Places outside the workspace go under 'readable' or 'writable'.");
  }
  // To git these would match nothing, but they can mean only one thing.
  std::string pattern = parse_ignore_pattern(text, where);
  if (pattern == "." || pattern == "./") return "*";
  RE2::Replace(&pattern, R"(^(!?)\./)", R"(\1/)");
  return pattern;
}

std::string parse_path(const std::string& text, const Location& where) {
  // Taken literally, each of these would match nothing, and so protect nothing.
  static const RE2 kUnexpanded(R"(^~[^/]|\$[{A-Za-z_]|\*\*)");
  if (!text.empty() && text.size() < PATH_MAX && !RE2::PartialMatch(text, kUnexpanded)) return text;
  throw MatrixError(
      where, in_quotes(text) + " is not a usable path",
      "Write it like /opt/data, ~/.cache/tool or secrets/*.json, with no variable and no '**'.");
}

std::string parse_report_path(const std::string& text, const Location& where) {
  if (is_below_workspace(text)) return text;
  throw MatrixError(where, "report " + in_quotes(text) + " is not a path below the workspace",
                    "Name it from the matrix's folder, such as 'build/**/*.xml'.");
}

std::string parse_output_path(const std::string& text, const Location& where) {
  if (is_below_workspace(text)) return text;
  throw MatrixError(
      where, "output " + in_quotes(text) + " is not a path below the workspace",
      "Name an ignored file or folder by its relative path, such as 'dist' or 'build/*.xml'.");
}

std::string parse_argument(const std::string& text, const Location& where) {
  if (text.size() <= kMaxArgumentBytes) return text;
  throw MatrixError(where, "the text is longer than the 128,000 bytes a program can be given",
                    "Move it into a file.");
}

ShellLine parse_shell_line(const std::string& text, const Location& where) {
  // A shell exits 0 on blanks and comments, which would pass a check that did nothing.
  static const RE2 kHasCommand(R"((?m)^\s*[^\s#])");
  if (RE2::PartialMatch(text, kHasCommand)) return {parse_argument(text, where)};
  throw MatrixError(where, "the command is empty", "Give a command to run, or remove the check.");
}

std::uint16_t parse_port(const std::string& text, const Location& where) {
  std::uint16_t port = 0;
  if (RE2::FullMatch(text, R"((\d+))", &port) && port > 0) return port;
  throw MatrixError(where, in_quotes(text) + " is not a port", "Write a number from 1 to 65535.");
}

Server parse_server(const std::string& text, const Location& where) {
  static const RE2 kServer(R"((?:(?:(\w[\w.-]{0,252})|\[([[:xdigit:]:.]+)\]):)?(\d+))");
  if (text.starts_with('/') && text.find_first_of("*?") == std::string::npos)
    return {.socket = parse_path(text, where)};
  std::string name;
  std::string six;
  std::string port;
  if (in6_addr ignored{}; !RE2::FullMatch(text, kServer, &name, &six, &port) ||
                          (!six.empty() && inet_pton(AF_INET6, six.c_str(), &ignored) != 1)) {
    throw MatrixError(where, in_quotes(text) + " is not a server",
                      "Write a port like 5432, a host and port like 'postgres:5432', or the "
                      "absolute path of a unix socket, with no scheme or wildcard.");
  }
  // A resolver would take it for an address.
  if (RE2::FullMatch(name, R"(\d+)"))
    throw MatrixError(where, in_quotes(text) + " is a pair of ports",
                      "Give only the host's, like " + name + ".");
  std::string host = name + six;
  std::ranges::transform(host, host.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  const bool is_loopback = host == "localhost" || host == "127.0.0.1" || host == "::1";
  return {.host = is_loopback ? "" : host, .port = parse_port(port, where)};
}

std::string parse_image(const std::string& text, const Location& where) {
  // It becomes a word of the engine's command line, so it may not pass for an option.
  static const RE2 kImage(R"((?:[[:alnum:]][\w.:/@-]{0,511})?)");
  if (RE2::FullMatch(text, kImage)) return text;
  throw MatrixError(where, in_quotes(text) + " is not the name of an image",
                    "Write it like 'python:3.14' or 'registry.example.org/tools@sha256:...', with "
                    "no variable.");
}

std::string name_of(const Server& server) {
  if (!server.socket.empty()) return server.socket;
  if (server.host.empty()) return std::to_string(server.port);
  const bool bracketed = server.host.find(':') != std::string::npos;
  return (bracketed ? "[" + server.host + "]" : server.host) + ":" + std::to_string(server.port);
}

std::string_view name_of(Backend backend) {
  return kBackends.at(static_cast<std::size_t>(backend));
}

std::string_view name_of(Profile profile) {
  return kProfiles.at(static_cast<std::size_t>(profile));
}

std::string_view name_of(WorkspaceMode mode) {
  return kWorkspaceModes.at(static_cast<std::size_t>(mode));
}

std::string_view name_of(NetworkMode mode) {
  return kNetworkModes.at(static_cast<std::size_t>(mode));
}

std::string_view name_of(Decision decision) {
  return kDecisions.at(static_cast<std::size_t>(decision));
}

}  // namespace verigate::matrix
