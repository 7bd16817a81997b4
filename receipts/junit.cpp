#include "receipts/junit.hpp"

#include <algorithm>
#include <sstream>

#include <Poco/NumberFormatter.h>
#include <Poco/SAX/AttributesImpl.h>
#include <Poco/XML/XMLWriter.h>

#include "receipts/summary.hpp"
#include "receipts/text.hpp"

namespace verigate::receipts {
namespace {

using Poco::XML::XMLWriter;
using Attributes = std::vector<std::pair<std::string, std::string>>;

// GitLab refuses a report over 30 MB, and escaping can grow text several times.
constexpr std::size_t kMaxOutputBytes = std::size_t{256} << 10U;
constexpr const char* kSuite = "verigate";

struct Case {
  std::string name;
  std::chrono::milliseconds time{};
  std::string element;  ///< "failure", "error" or "skipped"; empty for a pass.
  std::string type;
  std::string message;
  std::string body;
  std::string output;
};

std::string seconds(std::chrono::milliseconds time) {
  return std::to_string(time.count() / 1000) + "." +
         Poco::NumberFormatter::format0(time.count() % 1000, 3);
}

std::string shortened(std::string_view log) {
  if (log.size() <= kMaxOutputBytes) return std::string(log);
  return std::string(log.substr(0, character_start(log, kMaxOutputBytes / 2))) +
         "\n[verigate: shortened here; see the check's log]\n" +
         std::string(log.substr(character_start(log, log.size() - kMaxOutputBytes / 2)));
}

Case case_of(const CheckRecord& check, const Logs& logs) {
  Case result = {.name = check.name, .time = check.duration};
  if (logs.contains(check.name)) result.output = shortened(logs.at(check.name));
  if (check.status == Status::kPassed) return result;
  result.element = check.status == Status::kSkipped ? "skipped" : "failure";
  if (check.status == Status::kError) result.element = "error";
  result.type = name_of(check.reason.value_or(Reason::kCheckFailed));
  result.message = name_of(check.status) + ": " + detail_of(check);
  // GitLab shows the body and ignores the message.
  result.body = check.change_count > 0 ? explain_change(check) : result.message;
  return result;
}

std::vector<Case> cases_of(const RunRecord& record, const Logs& logs) {
  std::vector<Case> cases;
  cases.reserve(record.checks.size());
  for (const CheckRecord& check : record.checks) cases.push_back(case_of(check, logs));
  const auto looks_fine = [](const Case& item) {
    return item.element.empty() || item.element == "skipped";
  };
  // A run that stopped between checks must not read as a pass.
  if (record.result != Result::kPassed && std::ranges::all_of(cases, looks_fine)) {
    cases.push_back({.name = "(the run)",
                     .element = "error",
                     .type = name_of(record.reason.value_or(Reason::kGateFailed)),
                     .message = headline(record),
                     .body = headline(record)});
  }
  return cases;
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
    element(name, attributes, [&] { writer_.characters(printable(text)); });
  }

  std::string finish() {
    writer_.endDocument();
    return stream_.str();
  }

 private:
  std::ostringstream stream_;
  XMLWriter writer_{stream_, XMLWriter::WRITE_XML_DECLARATION | XMLWriter::PRETTY_PRINT};
};

void write_case(Report& report, const Case& item) {
  report.element(
      "testcase", {{"name", item.name}, {"classname", kSuite}, {"time", seconds(item.time)}}, [&] {
        if (!item.element.empty()) {
          report.leaf(item.element, {{"type", item.type}, {"message", item.message}}, item.body);
        }
        if (!item.output.empty()) report.leaf("system-out", {}, item.output);
      });
}

void write_properties(Report& report, const RunRecord& record) {
  const Attributes properties = {{"result", name_of(record.result)},
                                 {"fingerprint", record.fingerprint.hex()},
                                 {"sandbox", record.sandbox.backend}};
  report.element("properties", {}, [&] {
    for (const auto& [name, value] : properties)
      report.leaf("property", {{"name", name}, {"value", value}}, "");
  });
}

}  // namespace

std::string write_junit(const RunRecord& record, const Logs& logs) {
  const std::vector<Case> cases = cases_of(record, logs);
  const auto count = [&](std::string_view element) {
    return std::to_string(std::ranges::count(cases, element, &Case::element));
  };
  const Attributes totals = {{"name", kSuite},
                             {"tests", std::to_string(cases.size())},
                             {"failures", count("failure")},
                             {"errors", count("error")},
                             {"time", seconds(record.duration)}};
  Attributes suite = totals;
  suite.insert(suite.end(),
               {{"skipped", count("skipped")}, {"timestamp", format_time(record.started_at)}});

  Report report;
  report.element("testsuites", totals, [&] {
    report.element("testsuite", suite, [&] {
      write_properties(report, record);
      for (const Case& item : cases) write_case(report, item);
    });
  });
  return report.finish();
}

}  // namespace verigate::receipts
