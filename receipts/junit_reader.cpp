#include "receipts/junit_reader.hpp"

#include <algorithm>
#include <cmath>

#include <Poco/SAX/Attributes.h>
#include <Poco/SAX/DeclHandler.h>
#include <Poco/SAX/DefaultHandler.h>
#include <Poco/SAX/SAXParser.h>

#include "receipts/json.hpp"

namespace verigate::receipts {
namespace {

using Poco::XML::XMLString;
using Verdict = TestCase::Verdict;

constexpr std::size_t kMaxDepth = 64;

std::chrono::milliseconds time_from(std::string seconds) {
  // Surefire groups thousands, and some locales have a decimal comma.
  if (seconds.find('.') == std::string::npos) std::ranges::replace(seconds, ',', '.');
  std::erase(seconds, ',');
  const double value = std::strtod(seconds.c_str(), nullptr);
  constexpr double kLongest = 1e8;
  return std::chrono::milliseconds(value > 0 && value < kLongest ? std::llround(value * 1000) : 0);
}

class Reader : public Poco::XML::DefaultHandler, public Poco::XML::DeclHandler {
 public:
  std::vector<TestCase> cases;
  /// Noted rather than thrown: an exception must not cross the C parser.
  std::string fault;

  void startElement(const XMLString& /*uri*/, const XMLString& /*local*/, const XMLString& name,
                    const Poco::XML::Attributes& attributes) override {
    if (++depth_ > kMaxDepth) fault = "it is nested deeper than 64 levels";
    if (depth_ == 1 && name != "testsuites" && name != "testsuite")
      fault = "its root is neither <testsuites> nor <testsuite>";
    if (!fault.empty()) return;
    if (case_depth_ != 0) {
      // Surefire's flakyFailure and rerunFailure, and all within them, are earlier attempts.
      if (depth_ == case_depth_ + 1) start_detail(name, attributes);
    } else if (name == "testsuite") {
      suites_.push_back(attributes.getValue("name"));
    } else if (name == "testcase") {
      start_case(attributes);
    } else if (name == "error" || name == "failure") {
      start_case(attributes);
      cases.back().name = "(outside any test)";
      start_detail(name, attributes);
    }
  }

  void endElement(const XMLString& /*uri*/, const XMLString& /*local*/,
                  const XMLString& name) override {
    if (case_depth_ == 0 && name == "testsuite" && !suites_.empty()) suites_.pop_back();
    if (depth_ <= case_depth_ + 1) text_ = nullptr;
    if (depth_-- == case_depth_) case_depth_ = 0;
  }

  void characters(const Poco::XML::XMLChar* text, int start, int length) override {
    if (text_ != nullptr) text_->append(text + start, static_cast<std::size_t>(length));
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

  void start_case(const Poco::XML::Attributes& attributes) {
    case_depth_ = depth_;
    // CTest and GoogleTest mark a disabled test by this alone.
    const std::string& status = attributes.getValue("status");
    const Verdict unless_run = status == "fail" ? Verdict::kFailure : Verdict::kPassed;
    cases.push_back(
        {.suite = suites_.empty() ? "" : suites_.back().substr(0, 1024),
         .classname = attributes.getValue("classname"),
         .name = attributes.getValue("name"),
         .time = time_from(attributes.getValue("time")),
         .verdict = status == "notrun" || status == "disabled" ? Verdict::kSkipped : unless_run});
  }

  void start_detail(const XMLString& name, const Poco::XML::Attributes& attributes) {
    TestCase& item = cases.back();
    if (name == "system-out" || name == "system-err") text_ = &item.output;
    if (name == "failure" || name == "error" || name == "skipped") {
      const Verdict failure = name == "error" ? Verdict::kError : Verdict::kFailure;
      item.verdict = std::max(item.verdict, name == "skipped" ? Verdict::kSkipped : failure);
      if (item.message.empty()) item.message = attributes.getValue("message");
      if (item.type.empty()) item.type = attributes.getValue("type");
      text_ = &item.body;
    }
    if (text_ != nullptr && !text_->empty()) *text_ += '\n';
  }

  std::vector<std::string> suites_;
  std::size_t depth_ = 0;
  std::size_t case_depth_ = 0;
  std::string* text_ = nullptr;
};

}  // namespace

std::vector<TestCase> read_junit(const std::string& xml) {
  using Poco::XML::XMLReader;
  Reader reader;
  Poco::XML::SAXParser parser;
  for (const XMLString& feature :
       {XMLReader::FEATURE_NAMESPACES, XMLReader::FEATURE_EXTERNAL_GENERAL_ENTITIES,
        XMLReader::FEATURE_EXTERNAL_PARAMETER_ENTITIES}) {
    parser.setFeature(feature, false);
  }
  parser.setContentHandler(&reader);
  parser.setProperty(XMLReader::PROPERTY_DECLARATION_HANDLER,
                     static_cast<Poco::XML::DeclHandler*>(&reader));
  try {
    parser.parseString(xml);
  } catch (const Poco::Exception& error) {
    if (reader.fault.empty()) reader.fault = "it is not well-formed XML (" + error.message() + ")";
  }
  if (!reader.fault.empty()) throw Malformed(reader.fault);
  return std::move(reader.cases);
}

}  // namespace verigate::receipts
