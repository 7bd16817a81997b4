#include "receipts/junit.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include <Poco/NumberFormatter.h>
#include <Poco/SAX/AttributesImpl.h>
#include <Poco/String.h>
#include <Poco/XML/XMLWriter.h>

#include "receipts/summary.hpp"
#include "receipts/text.hpp"

namespace verigate::receipts {
namespace {

using Poco::XML::XMLWriter;
using Attributes = std::vector<std::pair<std::string, std::string>>;

// GitLab refuses a report over 30 MB, and escaping can grow text several times.
constexpr std::size_t kMaxOutputBytes = std::size_t{256} << 10U;
constexpr std::size_t kLongestEscape = 6;
constexpr const char* kSuite = "verigate";

using Verdict = TestCase::Verdict;

struct Suite {
  std::string name;
  std::vector<const TestCase*> cases;
};

std::string seconds(std::chrono::milliseconds time) {
  return std::to_string(time.count() / 1000) + "." +
         Poco::NumberFormatter::format0(time.count() % 1000, 3);
}

TestCase case_of(const CheckRecord& check, const Logs& logs) {
  TestCase result = {.classname = kSuite, .name = check.name, .time = check.duration};
  if (logs.contains(check.name)) result.output = shortened(logs.at(check.name), kMaxOutputBytes);
  if (size_in_report(result.output) > 2 * kMaxOutputBytes)
    result.output = shortened(logs.at(check.name), 2 * kMaxOutputBytes / kLongestEscape);
  if (check.carried)
    result.output.insert(0, "This pass is carried " + origin_of(*check.carried) + ".\n");
  if (is_flaky(check)) result.output.insert(0, "This check is " + detail_of(check) + ".\n");
  for (const Attempt& attempt : earlier_attempts_of(check)) {
    const std::string label = attempt_label(check.name, result.earlier_tries.size() + 1);
    result.earlier_tries.push_back(
        {.type = name_of(attempt.reason),
         .message = outcome_of(attempt),
         .body = logs.contains(label) ? last_lines(logs.at(label), 20) : ""});
  }
  if (check.status == Status::kPassed) return result;
  result.verdict = check.status == Status::kSkipped ? Verdict::kSkipped : Verdict::kFailure;
  if (check.status == Status::kError) result.verdict = Verdict::kError;
  result.type = name_of(check.reason.value_or(Reason::kCheckFailed));
  result.message = name_of(check.status) + ": " + detail_of(check);
  if (check.change_count > 0) result.body = explain_change(check);
  return result;
}

std::vector<TestCase> cases_of(const RunRecord& record, const Logs& logs) {
  std::vector<TestCase> cases;
  for (const CheckRecord& check : steps_and_checks(record)) {
    if (check.reason != Reason::kUpToDate) cases.push_back(case_of(check, logs));
  }
  // A run that stopped between checks must not read as a pass.
  if (record.result != Result::kPassed && names_where(record, fails_the_run).empty()) {
    cases.push_back({.classname = kSuite,
                     .name = "(the run)",
                     .verdict = Verdict::kError,
                     .type = name_of(record.reason.value_or(Reason::kGateFailed)),
                     .message = headline(record)});
  }
  return cases;
}

void add_suites(const std::string& check, const std::vector<TestCase>& cases,
                std::vector<Suite>& suites) {
  std::map<std::string, std::size_t> places;
  for (const TestCase& item : cases) {
    const auto [place, is_new] = places.emplace(item.suite, suites.size());
    if (is_new) suites.push_back({check + (item.suite.empty() ? "" : "/" + item.suite)});
    suites[place->second].cases.push_back(&item);
  }
}

std::string count(std::span<const Suite> suites, std::optional<Verdict> verdict) {
  std::ptrdiff_t total = 0;
  for (const Suite& suite : suites)
    total += verdict ? std::ranges::count(suite.cases, *verdict, &TestCase::verdict)
                     : std::ssize(suite.cases);
  return std::to_string(total);
}

Attributes totals_of(const std::string& name, std::span<const Suite> suites,
                     std::chrono::milliseconds time) {
  return {{"name", name},
          {"tests", count(suites, std::nullopt)},
          {"failures", count(suites, Verdict::kFailure)},
          {"errors", count(suites, Verdict::kError)},
          {"time", seconds(time)}};
}

class Report {
 public:
  Report() {
    writer_.setNewLine("\n");
    writer_.setIndent("  ");
    writer_.startDocument();
  }

  template <typename Content>
  void element(const std::string& name, const Attributes& attributes, const Content& content) {
    Poco::XML::AttributesImpl list;
    for (const auto& [key, value] : attributes)
      list.addAttribute("", key, key, "CDATA", one_line(value));
    writer_.startElement("", name, name, list);
    content();
    writer_.endElement("", name, name);
  }

  void leaf(const std::string& name, const Attributes& attributes, std::string_view text) {
    element(name, attributes, [&] {
      // GitLab would show the file that such a tag names.
      writer_.characters(Poco::replace(printable(text), "[[ATTACHMENT|", "[[ATTACHMENT |"));
    });
  }

  std::string finish() {
    writer_.endDocument();
    return std::move(stream_).str();
  }

 private:
  std::ostringstream stream_;
  XMLWriter writer_{stream_, XMLWriter::WRITE_XML_DECLARATION | XMLWriter::PRETTY_PRINT};
};

void write_case(Report& report, const TestCase& item, const std::string& name, Dialect dialect) {
  Attributes attributes = {
      {"name", name}, {"classname", item.classname}, {"time", seconds(item.time)}};
  if (dialect == Dialect::kGitlab && !item.file.empty()) attributes.emplace_back("file", item.file);
  constexpr std::array kElements = {"", "skipped", "failure", "error"};
  report.element("testcase", attributes, [&] {
    // GitLab shows the body and ignores the message.
    if (item.verdict != Verdict::kPassed) {
      report.leaf(kElements.at(static_cast<std::size_t>(item.verdict)),
                  {{"type", item.type}, {"message", Poco::translate(item.message, "\n\t", "  ")}},
                  item.body.empty() ? item.message : item.body);
    }
    // As Surefire writes them, which Jenkins and others understand.
    for (const TestCase& earlier : item.earlier_tries)
      report.leaf(item.failed() ? "rerunFailure" : "flakyFailure",
                  {{"type", earlier.type}, {"message", earlier.message}}, earlier.body);
    if (!item.output.empty()) report.leaf("system-out", {}, item.output);
  });
}

void write_cases(Report& report, const Suite& suite, Dialect dialect) {
  // Of cases with one name GitLab keeps the first, which could hide a failure.
  std::map<std::pair<std::string_view, std::string_view>, int> seen;
  for (const TestCase* item : suite.cases) {
    const int number = ++seen[{item->classname, item->name}];
    write_case(report, *item, item->name + (number == 1 ? "" : " (" + std::to_string(number) + ")"),
               dialect);
  }
}

void write_properties(Report& report, const RunRecord& record) {
  Attributes properties = {{"result", name_of(record.result)},
                           {"fingerprint", record.fingerprint.hex()},
                           {"sandbox", record.sandbox.backend}};
  for (const CheckRecord& check : record.checks) {
    if (check.carried) properties.emplace_back("carried." + check.name, origin_of(*check.carried));
    if (is_flaky(check)) properties.emplace_back("flaky." + check.name, detail_of(check));
    if (is_excused(check))
      properties.emplace_back("allowed-failure." + check.name, name_of(check.status));
  }
  report.element("properties", {}, [&] {
    for (const auto& [name, value] : properties)
      report.leaf("property", {{"name", name}, {"value", value}}, "");
  });
}

}  // namespace

std::size_t size_in_report(std::string_view text) {
  const auto escaped = std::ranges::count_if(text, [](char letter) {
    return letter == '<' || letter == '>' || letter == '&' || letter == '"' || letter == '\'' ||
           letter == '|' || letter == '\n' || letter == '\t';
  });
  return text.size() + (kLongestEscape - 1) * static_cast<std::size_t>(escaped);
}

std::size_t size_in_report(const TestCase& item) {
  constexpr std::size_t kMarkup = 80;
  const std::size_t size = kMarkup + size_in_report(item.classname) + size_in_report(item.name) +
                           size_in_report(item.file);
  if (item.verdict == Verdict::kPassed) return size;
  return size + kMarkup + size_in_report(item.type) + size_in_report(item.message) +
         size_in_report(item.body.empty() ? item.message : item.body);
}

std::string write_junit(const RunRecord& record, const Logs& logs, const Tests& tests,
                        Dialect dialect) {
  const std::vector<TestCase> checks = cases_of(record, logs);
  std::vector<Suite> suites;
  add_suites(kSuite, checks, suites);
  for (const CheckRecord& check : steps_and_checks(record)) {
    if (tests.contains(check.name)) add_suites(check.name, tests.at(check.name), suites);
  }
  Report report;
  report.element("testsuites", totals_of(kSuite, suites, record.duration), [&] {
    for (const Suite& suite : suites) {
      std::chrono::milliseconds time{};
      for (const TestCase* item : suite.cases) time += item->time;
      Attributes attributes = totals_of(suite.name, {&suite, 1}, time);
      attributes.insert(attributes.end(), {{"skipped", count({&suite, 1}, Verdict::kSkipped)},
                                           {"timestamp", format_time(record.started_at)}});
      report.element("testsuite", attributes, [&] {
        if (&suite == suites.data()) write_properties(report, record);
        write_cases(report, suite, dialect);
      });
    }
  });
  return report.finish();
}

}  // namespace verigate::receipts
