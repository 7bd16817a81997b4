#include "receipts/json.hpp"

#include <algorithm>
#include <set>

#include <Poco/Exception.h>
#include <Poco/JSON/Handler.h>
#include <Poco/JSON/Parser.h>
#include <Poco/JSONString.h>
#include <Poco/String.h>

#include "receipts/text.hpp"

namespace verigate::receipts {
namespace {

constexpr std::size_t kMaxDepth = 32;
constexpr std::size_t kMaxValues = 1'000'000;

/// Poco's own tree lets a later key replace an earlier one, and sets no bounds.
class Builder : public Poco::JSON::Handler {
 public:
  explicit Builder(Json& root) : root_(root) {}

  void reset() override {}
  void startObject() override { begin(Json::Object{}); }
  void endObject() override { open_.pop_back(); }
  void startArray() override { begin(Json::Array{}); }
  void endArray() override { open_.pop_back(); }
  void null() override { add({}); }
  void value(int number) override { add(std::int64_t{number}); }
  void value(unsigned number) override { add(std::int64_t{number}); }
  void value(Poco::Int64 number) override { add(std::int64_t{number}); }
  void value(Poco::UInt64 /*too_large*/) override { add({}); }
  void value(double /*fraction*/) override { add({}); }
  void value(const std::string& text) override { add(text); }
  void value(bool flag) override { add(flag); }

  void key(const std::string& name) override {
    if (!open_.back().keys.insert(name).second) throw Malformed("a key appears twice");
    key_ = name;
  }

 private:
  struct Open {
    Json* container = nullptr;
    std::set<std::string> keys;
  };

  Json& add(Json item) {
    if (++values_ > kMaxValues) throw Malformed("it holds more than a million values");
    if (open_.empty()) return root_ = std::move(item);
    Json::Value& container = open_.back().container->value();
    if (auto* array = std::get_if<Json::Array>(&container))
      return array->emplace_back(std::move(item));
    return std::get<Json::Object>(container).emplace_back(key_, std::move(item)).second;
  }

  void begin(Json container) {
    if (open_.size() == kMaxDepth) throw Malformed("it is nested deeper than 32 levels");
    open_.push_back({.container = &add(std::move(container))});
  }

  Json& root_;
  std::vector<Open> open_;
  std::string key_;
  std::size_t values_ = 0;
};

std::string enclose(char open, const std::vector<std::string>& items, const std::string& indent,
                    char close) {
  if (items.empty()) return {open, close};
  return open + ("\n  " + indent) + join(items, ",\n  " + indent) + "\n" + indent + close;
}

std::string write(const Json& json, const std::string& indent) {
  const Json::Value& value = json.value();
  std::vector<std::string> items;
  if (const auto* array = std::get_if<Json::Array>(&value)) {
    for (const Json& item : *array) items.push_back(write(item, indent + "  "));
    return enclose('[', items, indent, ']');
  }
  if (const auto* object = std::get_if<Json::Object>(&value)) {
    for (const auto& [key, item] : *object) {
      items.push_back(write(key, "") + ": " + write(item, indent + "  "));
    }
    return enclose('{', items, indent, '}');
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    // In a job's log, GitHub would obey the first spelling.
    return Poco::replace(Poco::toJSON(valid_text(*text), Poco::JSON_WRAP_STRINGS), "##[",
                         R"(##\u005b)");
  }
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  return "null";
}

}  // namespace

Json Json::parse(std::string_view text) {
  Json root;
  try {
    Poco::JSON::Parser(new Builder(root)).parse(std::string(text));
  } catch (const Poco::Exception& error) {
    throw Malformed("it is not valid JSON (" + error.message() + ")");
  }
  return root;
}

std::string Json::dump() const { return write(*this, "") + "\n"; }

const Json* Json::find(std::string_view key) const {
  const auto& members = as<Object>();
  const auto member = std::ranges::find(members, key, &Object::value_type::first);
  return member == members.end() ? nullptr : &member->second;
}

const Json& Json::at(std::string_view key) const {
  if (const Json* member = find(key)) return *member;
  throw Malformed("it has no '" + std::string(key) + "'");
}

}  // namespace verigate::receipts
