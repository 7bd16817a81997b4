#include <unistd.h>

#include <algorithm>
#include <array>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/check/hints/guesses.hpp"
#include "sandbox/os/paths.hpp"
#include "sandbox/os/split.hpp"
#include "sandbox/path_rules.hpp"

namespace verigate::runner::hints {

bool says(const FailedCommand& failed, const char* pattern) {
  return RE2::PartialMatch(failed.output, RE2(pattern));
}

std::string command_line(const FailedCommand& failed) {
  return receipts::join(failed.command.argv, " ");
}

std::string lines_with(const FailedCommand& failed, const char* pattern) {
  const RE2 wanted(pattern);
  std::vector<std::string> lines = os::split(failed.output, '\n');
  std::erase_if(lines, [&](const std::string& line) { return !RE2::PartialMatch(line, wanted); });
  std::ranges::reverse(lines);
  return receipts::join(lines, "\n");
}

std::vector<fs::path> paths_in(const std::string& text, const FailedCommand& failed) {
  static const RE2 kWord(R"(((?:~|\$HOME|\$\{HOME\})?[\w./@+-]*[\w/]))");
  static const RE2 kHome(R"(^(?:~|\$HOME|\$\{HOME\})/)");
  constexpr std::size_t kMaxPaths = 500;
  std::vector<fs::path> paths;
  std::set<std::string> seen;
  re2::StringPiece rest(text);
  for (std::string word; paths.size() < kMaxPaths && RE2::FindAndConsume(&rest, kWord, &word);) {
    if (!seen.insert(word).second) continue;
    const fs::path base = RE2::Replace(&word, kHome, "")
                              ? sandbox::home_of(failed.host).value_or("/")
                              : failed.command.cwd;
    const auto resolved = os::follow(base / word);
    if (!resolved) continue;
    // What a symlink leads to is of no use if the link is hidden.
    const auto hidden = std::ranges::find_if(resolved->links, [&](const auto& link) {
      return access_of(failed.policy, link.first) == Access::kPrivate &&
             std::ranges::count(failed.policy.links, link.first, &sandbox::Link::path) == 0;
    });
    const bool is_cut_off =
        failed.enforces(Guarantee::kNestedRules) && hidden != resolved->links.end();
    paths.push_back(is_cut_off ? hidden->first : resolved->path);
  }
  return paths;
}

std::string shown(const fs::path& path, const FailedCommand& failed) {
  if (os::is_within(path, failed.workspace))
    return named(path.lexically_relative(failed.workspace));
  const fs::path home = sandbox::home_of(failed.host).value_or("/");
  if (path == home && home != "/") return named("~");
  return named(home != "/" && os::is_within(path, home) ? "~" / path.lexically_relative(home)
                                                        : path);
}

bool is_on_host(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

std::optional<std::string> program_not_found(const FailedCommand& failed) {
  static const RE2 kMissing(
      R"((?m)(?:sh|env|\d|exec): ['‘]?([\w.+-]+)['’]?: (?:command )?not found$|cannot run '([\w.+-]+)': No such|^make.*: ([\w.+-]+): No such file)");
  std::array<std::string, 3> names;
  if (!RE2::PartialMatch(failed.output, kMissing, names.data(), &names[1], &names[2]))
    return std::nullopt;
  return names[0] + names[1] + names[2];
}

}  // namespace verigate::runner::hints
