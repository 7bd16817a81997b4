#include "runner/check/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <re2/re2.h>

#include "runner/base/files.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

constexpr std::size_t kMostDiagnostics = 50;
constexpr std::size_t kMaxLineBytes = 2000;

/// A pattern's groups are the file, the line, the column and the message.
bool matches(const std::string& text, const RE2& pattern, Diagnostic& found) {
  std::string column;
  if (!RE2::FullMatch(text, pattern, &found.file, &found.line, &column, &found.message))
    return false;
  found.column = column.empty() ? 0 : std::stoi(column);
  return true;
}

class Scanner {
 public:
  Scanner(const std::string& log, const Locate& locate)
      : lines_(sandbox::os::split(log, '\n')), locate_(locate) {}

  std::vector<Diagnostic> run() {
    for (at_ = 0; at_ < lines_.size() && found_.size() < kMostDiagnostics; ++at_) {
      if (lines_[at_].size() <= kMaxLineBytes && !whole_line() && !below_title() && !below_file())
        traceback();
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] const std::string& line() const { return lines_[at_]; }

  bool add(Diagnostic diagnostic) {
    static const RE2 kWarning(R"((?i)^(?:warning|style)\b)");
    const auto file = locate_(diagnostic.file);
    if (!file) return false;
    diagnostic.file = *file;
    diagnostic.is_warning =
        diagnostic.is_warning || RE2::PartialMatch(diagnostic.message, kWarning);
    if (std::ranges::count(found_, diagnostic) == 0) found_.push_back(std::move(diagnostic));
    return true;
  }

  /// gcc, clang, javac, tsc, Maven, Go, mypy, flake8, pytest, GoogleTest, CMake, Rust's panics.
  bool whole_line() {
    static const std::array<RE2, 5> kForms = {
        RE2(R"(\s*(?:vet: |\d+: )?([^\s:(][^:]*):(\d+)(?::(\d{1,6}))?(?::| -) +(.*))"),
        RE2(R"(([^\s(][^(]*)\((\d+),(\d{1,6})\): (.*))"),
        RE2(R"(\[(?:ERROR|WARNING)\] ([^:]+):\[(\d+),(\d{1,6})\] (.*))"),
        RE2(R"(CMake (?:Error|Warning) at ([^:]+):(\d+)()( \(\w+\))?:)"),
        RE2(R"(thread '.*' .*panicked at ([^:]+):(\d+):(\d{1,6}):())")};
    static const RE2 kContext(R"((?:note: |in \S+$|required from|In ).*)");
    static const RE2 kContinued(R"(Failure| \(\w+\)|)");
    Diagnostic found = {.is_warning =
                            line().starts_with("[WARNING]") || line().starts_with("CMake Warning")};
    if (std::ranges::none_of(kForms,
                             [&](const RE2& form) { return matches(line(), form, found); }) ||
        RE2::FullMatch(found.message, kContext))
      return false;
    if (RE2::FullMatch(found.message, kContinued) && at_ + 1 < lines_.size())
      found.message = lines_[at_ + 1];
    // pytest gives the exception's name here, and what it says further up.
    if (found.file.ends_with(".py") && !explanation_.empty())
      found.message = std::exchange(explanation_, {});
    return add(found);
  }

  /// rustc, ruff, jest, vitest and Java name the place some lines below the message.
  bool below_title() {
    static const RE2 kTitle(
        R"(\s*((?:error|warning)(?:\[\w+\])?: .*|[A-Z]+\d+ .*|● .*|[\w.]*(?:Error|Exception)\b.*))");
    static const RE2 kPlace(
        R"(\s*(?:-->|❯|at) (?:[^(]*[ (])?([^\s():]+):(\d+)(?::(\d{1,6}))?(\)?))");
    if (line().starts_with("___")) explanation_.clear();
    if (line().starts_with("E   ") && explanation_.empty())
      RE2::FullMatch(line(), "E +(.*)", &explanation_);
    Diagnostic found;
    if (title_.empty() || !matches(line(), kPlace, found))
      return RE2::FullMatch(line(), kTitle, &title_);
    found.message = title_;
    if (add(found)) title_.clear();
    return true;
  }

  /// ESLint lists a file's problems below its name.
  bool below_file() {
    static const RE2 kProblem(R"(()\s+(\d+):(\d{1,6})\s+((?:error|warning)\s.*))");
    Diagnostic found;
    if (line().starts_with('/')) file_ = line();
    if (!matches(line(), kProblem, found)) return false;
    found.file = file_;
    return add(found);
  }

  /// Python names the places first, innermost last.
  void traceback() {
    static const RE2 kFrame(R"re(\s+File "([^"]+)", line (\d+)()(.*))re");
    Diagnostic found;
    if (!matches(line(), kFrame, found)) return;
    Diagnostic innermost = found;
    for (; at_ + 1 < lines_.size() && line().starts_with(' '); ++at_) {
      if (matches(line(), kFrame, found) && locate_(found.file)) innermost = found;
    }
    innermost.message = line();
    add(innermost);
  }

  std::vector<std::string> lines_;
  const Locate& locate_;
  std::size_t at_ = 0;
  std::string title_;
  std::string file_;
  std::string explanation_;
  std::vector<Diagnostic> found_;
};

}  // namespace

Locate locator(const Snapshot& files, const fs::path& root, const fs::path& cwd) {
  const auto by_name = std::make_shared<std::multimap<std::string_view, std::string_view>>();
  return [&files, root, cwd, by_name](const std::string& named) -> std::optional<std::string> {
    std::string direct = (cwd / named).lexically_normal().lexically_relative(root);
    if (files.find(direct) != nullptr) return direct;
    if (named.starts_with('/')) return std::nullopt;
    if (by_name->empty()) {
      for (const File& file : files.files)
        by_name->emplace(std::string_view(file.path).substr(folder_of(file.path).size()),
                         file.path);
    }
    const fs::path ending = ("/" / fs::path(named)).lexically_normal();
    std::vector<std::string> candidates;
    const auto [first, last] = by_name->equal_range(ending.filename().native());
    for (auto entry = first; entry != last; ++entry) {
      if (("/" + std::string(entry->second)).ends_with(ending.native()))
        candidates.emplace_back(entry->second);
    }
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
  };
}

std::vector<Diagnostic> find_diagnostics(const std::string& log, const Locate& locate) {
  return Scanner(log, locate).run();
}

}  // namespace verigate::runner
