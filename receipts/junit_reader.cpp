#include "receipts/junit_reader.hpp"

#include <algorithm>
#include <cmath>
#include <istream>
#include <map>
#include <unordered_set>
#include <utility>

#include <Poco/SAX/Attributes.h>
#include <Poco/SAX/DeclHandler.h>
#include <Poco/SAX/DefaultHandler.h>
#include <Poco/SAX/InputSource.h>
#include <Poco/SAX/SAXParser.h>

#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "receipts/xml_input.hpp"

namespace verigate::receipts {
namespace {

using Poco::XML::XMLString;
using Verdict = TestCase::Verdict;

constexpr std::size_t kMaxElementDepth = 64;
constexpr std::size_t kMostTries = 10'000;
constexpr std::size_t kMostNames = 10'000;
constexpr const char* kOutside = "(outside any test)";

std::chrono::milliseconds time_from(std::string seconds) {
  // Surefire groups thousands, and some locales have a decimal comma.
  if (seconds.find('.') == std::string::npos) std::ranges::replace(seconds, ',', '.');
  std::erase(seconds, ',');
  const double value = std::strtod(seconds.c_str(), nullptr);
  constexpr double kLongest = 1e8;
  return std::chrono::milliseconds(value > 0 && value < kLongest ? std::llround(value * 1000) : 0);
}

std::int64_t number_in(const Poco::XML::Attributes& attributes, const char* name) {
  constexpr long long kMost = 1'000'000'000;
  return std::clamp(std::strtoll(attributes.getValue(name).c_str(), nullptr, 10), 0LL, kMost);
}

/// Node marks a to-do test like this, and Catch2 one that may fail. Both list its failure as well.
bool excuses_failure(const Poco::XML::Attributes& skipped) {
  return skipped.getValue("type") == "todo" ||
         skipped.getValue("message").find("!mayfail") != std::string::npos;
}

/// Takes out the middle of a long text, by whole lines if it can, so as to split no secret.
void abridge(std::string& text) {
  constexpr std::size_t kEnd = std::size_t{64} << 10U;
  if (text.size() <= 4 * kEnd) return;
  const std::size_t head = text.rfind('\n', kEnd);
  const std::size_t tail = text.find('\n', text.size() - kEnd);
  const std::size_t from = head != std::string::npos && head > kEnd / 2 ? head : kEnd;
  const std::size_t to = tail < text.size() - kEnd / 2 ? tail : text.size() - kEnd;
  text.replace(from, to - from, "\n");
}

/// A <testsuite> or <testsuites> that is being read.
struct OpenSuite {
  std::string name;
  std::size_t depth = 0;
  bool is_single = false;  ///< A <testsuite>.
  TestCounts declared;
  // The next three are the reader's own when the suite began.
  std::size_t cases = 0;
  std::int64_t failed = 0;
  std::int64_t failure_elements = 0;
  /// The numbers of the failed cases that a later try could make good, by test.
  std::map<std::string, std::vector<std::size_t>> failed_tries;
};

class Reader : public Poco::XML::DefaultHandler, public Poco::XML::DeclHandler {
 public:
  Reader(const std::function<std::string()>& next, const std::function<void(TestCase)>& take)
      : input([this, &next] { return fault.empty() ? next() : ""; }), take_(take) {}

  XmlInput input;
  JunitSummary summary;
  /// Noted rather than thrown: an exception must not cross the C parser.
  std::string fault;

  void startElement(const XMLString& /*uri*/, const XMLString& /*local*/, const XMLString& name,
                    const Poco::XML::Attributes& attributes) override {
    input.note_progress();
    if (++depth_ > kMaxElementDepth) fault = "it is nested deeper than 64 levels";
    count_names(name, attributes);
    const bool is_suite = name == "testsuites" || name == "testsuite";
    if (depth_ == 1 && !is_suite) fault = "its root is neither <testsuites> nor <testsuite>";
    if (!fault.empty()) return;
    if (case_depth_ != 0) {
      if (depth_ == case_depth_ + 1) start_detail(name, attributes);
    } else if (is_suite) {
      start_suite(name == "testsuite", attributes);
    } else if (name == "testcase") {
      start_case(attributes);
    } else if (name == "error" || name == "failure") {
      start_case(attributes);
      case_.name = kOutside;
      start_detail(name, attributes);
    }
  }

  void endElement(const XMLString& /*uri*/, const XMLString& /*local*/,
                  const XMLString& /*name*/) override {
    input.note_progress();
    if (!fault.empty()) return;
    if (depth_ <= case_depth_ + 1) text_ = nullptr;
    if (depth_ == case_depth_) end_case();
    if (depth_-- == suites_.back().depth) end_suite();
  }

  void characters(const Poco::XML::XMLChar* text, int start, int length) override {
    input.note_progress();
    if (text_ == nullptr) return;
    text_->append(text + start, static_cast<std::size_t>(length));
    abridge(*text_);
  }

  void attributeDecl(const XMLString& /*element*/, const XMLString& /*name*/,
                     const XMLString* /*mode*/, const XMLString* /*value*/) override {
    refuse_declaration();
  }
  void elementDecl(const XMLString& /*name*/, const XMLString& /*model*/) override {}
  void externalEntityDecl(const XMLString& /*name*/, const XMLString* /*public_id*/,
                          const XMLString& /*system_id*/) override {
    refuse_declaration();
  }
  void internalEntityDecl(const XMLString& /*name*/, const XMLString& /*value*/) override {
    refuse_declaration();
  }

 private:
  void refuse_declaration() { fault = "it declares entities"; }

  /// Expat keeps every name that it has met.
  void count_names(const XMLString& element, const Poco::XML::Attributes& attributes) {
    const std::hash<XMLString> hash;
    names_.insert(hash(element));
    for (int i = 0; i < attributes.getLength(); ++i) names_.insert(hash(attributes.getQName(i)));
    if (names_.size() > kMostNames) fault = "it has over 10,000 kinds of element and attribute";
  }

  void start_suite(bool is_single, const Poco::XML::Attributes& attributes) {
    suites_.push_back(
        {.name = is_single ? attributes.getValue("name").substr(0, 1024) : "",
         .depth = depth_,
         .is_single = is_single,
         .declared = {.total = number_in(attributes, "tests"),
                      .failed = number_in(attributes, "failures") + number_in(attributes, "errors"),
                      .skipped = number_in(attributes, "skipped")},
         .cases = cases_,
         .failed = summary.counts.failed,
         .failure_elements = failure_elements_});
  }

  /// Its totals count where its cases say less, as after a crash in its teardown.
  void end_suite() {
    const OpenSuite suite = std::move(suites_.back());
    suites_.pop_back();
    const auto& [total, failed, skipped] = suite.declared;
    const bool lists_none = cases_ == suite.cases && total > 0;
    const std::int64_t unlisted =
        summary.counts.failed > suite.failed
            ? 0
            : std::max<std::int64_t>(failed - (failure_elements_ - suite.failure_elements), 0);
    if (!lists_none && unlisted == 0) return;
    failure_elements_ += unlisted;
    const TestCounts counts = {lists_none ? std::max(total, unlisted) : unlisted, unlisted,
                               lists_none ? std::min(skipped, total) : 0};
    const Verdict otherwise = counts.skipped == counts.total ? Verdict::kSkipped : Verdict::kPassed;
    emit({.suite = suite.name,
          .name = lists_none
                      ? "(" + count_of(static_cast<std::uint64_t>(total), "test") + ", not listed)"
                      : kOutside,
          .verdict = unlisted > 0 ? Verdict::kError : otherwise,
          .message = unlisted > 0 ? "the suite counts " +
                                        count_of(static_cast<std::uint64_t>(unlisted), "failure") +
                                        " that no case shows"
                                  : ""},
         counts);
  }

  void start_case(const Poco::XML::Attributes& attributes) {
    case_depth_ = depth_;
    excused_ = false;
    // CTest and GoogleTest mark a disabled test by this alone.
    const std::string& status = attributes.getValue("status");
    const Verdict unless_run = status == "fail" ? Verdict::kFailure : Verdict::kPassed;
    case_ = {.suite = suites_.back().name,
             .classname = attributes.getValue("classname"),
             .name = attributes.getValue("name"),
             .time = time_from(attributes.getValue("time")),
             .verdict = status == "notrun" || status == "disabled" ? Verdict::kSkipped : unless_run,
             .file = attributes.getValue("file")};
  }

  void start_detail(const XMLString& name, const Poco::XML::Attributes& attributes) {
    if (name == "system-out" || name == "system-err") text_ = &case_.output;
    // Surefire's flakyFailure and flakyError, and all within them, are earlier attempts.
    if (name == "failure" || name == "error" || name.starts_with("flaky")) ++failure_elements_;
    if (name == "failure" || name == "error" || name == "skipped") {
      const Verdict failure = name == "error" ? Verdict::kError : Verdict::kFailure;
      case_.verdict = std::max(case_.verdict, name == "skipped" ? Verdict::kSkipped : failure);
      excused_ = excused_ || (name == "skipped" && excuses_failure(attributes));
      if (case_.message.empty()) case_.message = attributes.getValue("message");
      if (case_.type.empty()) case_.type = attributes.getValue("type");
      text_ = &case_.body;
    }
    if (text_ != nullptr && !text_->empty()) *text_ += '\n';
  }

  void end_case() {
    case_depth_ = 0;
    if (excused_ && case_.verdict == Verdict::kFailure) case_.verdict = Verdict::kSkipped;
    match_tries(suites_.back());
    const TestCounts counts = {1, case_.failed() ? 1 : 0,
                               case_.verdict == Verdict::kSkipped ? 1 : 0};
    emit(std::move(case_), counts);
  }

  /// Gradle and gotestsum list each try as a case. Outside a suite, as in Node's reports, tests
  /// from different files share names.
  void match_tries(OpenSuite& suite) {
    if (!suite.is_single || case_.name.empty() || case_.name == kOutside ||
        (suite.failed_tries.empty() && !case_.failed()))
      return;
    const std::string test(sha256(case_.classname + '\0' + case_.name + '\0' + case_.file).raw());
    if (case_.failed() && tries_++ < kMostTries) suite.failed_tries[test].push_back(cases_);
    if (case_.verdict != Verdict::kPassed) return;
    const auto earlier = suite.failed_tries.extract(test);
    if (!earlier) return;
    std::ranges::copy(earlier.mapped(), std::back_inserter(summary.retried));
    summary.counts.total -= std::ssize(earlier.mapped());
    summary.counts.failed -= std::ssize(earlier.mapped());
  }

  void emit(TestCase item, const TestCounts& counts) {
    ++cases_;
    summary.counts += counts;
    take_(std::move(item));
  }

  const std::function<void(TestCase)>& take_;
  std::vector<OpenSuite> suites_;
  std::unordered_set<std::size_t> names_;
  TestCase case_;
  bool excused_ = false;
  std::size_t cases_ = 0;
  std::size_t tries_ = 0;
  std::int64_t failure_elements_ = 0;
  std::size_t depth_ = 0;
  std::size_t case_depth_ = 0;
  std::string* text_ = nullptr;
};

}  // namespace

JunitSummary read_junit(const std::function<std::string()>& next,
                        const std::function<void(TestCase)>& take) {
  using Poco::XML::XMLReader;
  Reader reader(next, take);
  Poco::XML::SAXParser parser;
  for (const XMLString& feature :
       {XMLReader::FEATURE_NAMESPACES, XMLReader::FEATURE_EXTERNAL_GENERAL_ENTITIES,
        XMLReader::FEATURE_EXTERNAL_PARAMETER_ENTITIES}) {
    parser.setFeature(feature, false);
  }
  parser.setContentHandler(&reader);
  parser.setProperty(XMLReader::PROPERTY_DECLARATION_HANDLER,
                     static_cast<Poco::XML::DeclHandler*>(&reader));
  std::istream stream(&reader.input);
  Poco::XML::InputSource source(stream);
  try {
    parser.parse(&source);
  } catch (const Poco::Exception& error) {
    if (reader.fault.empty()) reader.fault = "it is not well-formed XML (" + error.message() + ")";
  }
  if (reader.input.gave_up()) throw Malformed("a tag or comment in it is longer than 1 MiB");
  if (stream.bad()) throw Malformed("it cannot be read to its end");
  if (!reader.fault.empty()) throw Malformed(reader.fault);
  return std::move(reader.summary);
}

std::vector<TestCase> read_junit(const std::string& xml) {
  std::vector<TestCase> cases;
  std::string rest = xml;
  read_junit([&] { return std::exchange(rest, ""); },
             [&](TestCase item) { cases.push_back(std::move(item)); });
  return cases;
}

}  // namespace verigate::receipts
