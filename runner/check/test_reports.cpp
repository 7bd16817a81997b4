#include "runner/check/test_reports.hpp"

#include <dirent.h>

#include "receipts/json.hpp"
#include "receipts/junit_reader.hpp"
#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "runner/base/files.hpp"
#include "runner/redaction/plain_text.hpp"
#include "runner/redaction/redactor.hpp"
#include "runner/workspace/tree_glob.hpp"

namespace verigate::runner {
namespace {

using receipts::TestCase;

constexpr std::size_t kMaxReportBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxCases = 500'000;

/// Throws std::runtime_error.
std::vector<TestCase> read_cases(const Tree& tree, const std::string& path,
                                 const TreeEntry& entry) {
  if (entry.type != DT_REG)
    throw receipts::Malformed(entry.type == DT_LNK ? "it is a symlink" : "it is not a file");
  const auto bytes = read_regular(tree.layer(entry.layers.upper), path, kMaxReportBytes);
  if (!bytes) throw receipts::Malformed("it is larger than 64 MiB");
  return receipts::read_junit(*bytes);
}

/// Redacted before it is cut, so that no half of a secret is left.
void clean(std::string& text, std::size_t most, const SecretFinder& secrets) {
  if (text.empty()) return;
  PlainText plain;
  const std::string most_of_it = plain.feed(text);
  text = receipts::shortened(redacted(secrets, most_of_it + plain.finish()), most);
}

void add_case(TestCase item, const SecretFinder& secrets, Imported& imported) {
  ++imported.counts.total;
  imported.counts.failed += item.failed() ? 1 : 0;
  imported.counts.skipped += item.verdict == TestCase::Verdict::kSkipped ? 1 : 0;
  if (imported.cases.size() >= kMaxCases && !item.failed()) return;
  for (std::string* text : {&item.suite, &item.classname, &item.name, &item.type, &item.message})
    clean(*text, 1024, secrets);
  clean(item.body, 16384, secrets);
  clean(item.output, item.failed() ? 16384 : 2048, secrets);
  imported.cases.push_back(std::move(item));
}

/// Failures go in first, then other cases, then those cases' output.
void fit(std::vector<TestCase>& cases, std::size_t room) {
  constexpr std::size_t kMarkup = 80;
  const auto take = [&](std::size_t size) {
    if (size > room) return false;
    room -= size;
    return true;
  };
  std::vector<bool> kept(cases.size());
  for (const bool failed : {true, false}) {
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const TestCase& item = cases[i];
      if (item.failed() == failed)
        kept[i] = take(kMarkup + item.classname.size() + item.name.size() + item.message.size() +
                       item.body.size() + (failed ? item.output.size() : 0));
    }
  }
  std::vector<TestCase> fitting;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (!kept[i]) continue;
    if (!cases[i].failed() && !take(cases[i].output.size())) cases[i].output.clear();
    fitting.push_back(std::move(cases[i]));
  }
  cases = std::move(fitting);
}

}  // namespace

ReportFiles::ReportFiles(const Tree& tree, std::string folder, std::vector<std::string> patterns)
    : tree_(tree), folder_(std::move(folder)), patterns_(std::move(patterns)) {
  for (const std::string& pattern : patterns_) {
    for (const auto& [path, entry] : find_in_tree(tree_, folder_, pattern))
      earlier_[path] = Stamp::at(tree_.layer(entry.layers.upper), path);
  }
}

Imported ReportFiles::import(const SecretFinder& secrets, std::size_t room) const {
  Imported imported;
  std::set<std::string> seen;
  for (const std::string& pattern : patterns_) {
    auto matches = find_in_tree(tree_, folder_, pattern);
    const std::size_t stale = std::erase_if(matches, [&](const auto& match) {
      const auto& [path, entry] = match;
      return earlier_.contains(path) &&
             earlier_.at(path) == Stamp::at(tree_.layer(entry.layers.upper), path);
    });
    if (matches.empty()) {
      imported.missing.push_back("the JUnit report " + named(pattern) +
                                 (stale > 0 ? " is left from an earlier run" : " is missing") +
                                 ". 'junit' names it from the matrix's folder.");
    }
    for (const auto& [path, entry] : matches) {
      if (!seen.insert(path).second) continue;
      try {
        for (TestCase& item : read_cases(tree_, path, entry))
          add_case(std::move(item), secrets, imported);
      } catch (const std::runtime_error& error) {
        imported.unusable.push_back("the JUnit report " + named(path) +
                                    " is unusable: " + error.what());
      }
    }
  }
  fit(imported.cases, room);
  return imported;
}

}  // namespace verigate::runner
