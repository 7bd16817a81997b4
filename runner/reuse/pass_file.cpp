#include "runner/reuse/pass_file.hpp"

#include "receipts/record_json.hpp"
#include "runner/store/fields.hpp"

namespace verigate::runner {
namespace {

using receipts::Malformed;

// The file is this line, the signer's id, the signature and the pass. A list is its length and its
// items.
constexpr std::string_view kFormat = "verigate pass, form 1\n";

template <typename Wire, typename Case>
void transfer_case(Wire& wire, Case& item) {
  wire.all(item.suite, item.classname, item.name, item.time, item.verdict, item.type, item.message,
           item.body, item.output, item.file);
}

template <typename Wire, typename Whole>
void transfer_pass(Wire& wire, Whole& pass) {
  wire.all(pass.key, pass.started, pass.run, pass.logs, pass.tests, pass.leftovers, pass.doubt,
           pass.settings, pass.files, pass.conditions);
}

struct PassWriter {
  std::string bytes;

  void all(const auto&... values) { (one(values), ...); }

  void one(std::string_view text) { append_field(bytes, text); }
  void one(std::int64_t number) { one(std::to_string(number)); }
  void one(const Digest& digest) { one(digest.raw()); }
  void one(receipts::TestCase::Verdict verdict) { one(static_cast<std::int64_t>(verdict)); }
  void one(const receipts::RunRecord& record) { one(to_json(record).dump()); }
  void one(const receipts::TestCase& item) { transfer_case(*this, item); }
  template <typename Period>
  void one(std::chrono::duration<std::int64_t, Period> time) {
    one(time.count());
  }
  template <typename Item>
  void one(const std::vector<Item>& items) {
    one(std::ssize(items));
    for (const Item& item : items) one(item);
  }
};

struct PassReader {
  std::string_view rest;

  void all(auto&... values) { (one(values), ...); }

  std::string_view field() { return take_field(rest); }

  void one(std::string& text) { text = field(); }
  void one(Digest& digest) { field().copy(digest.bytes.data(), digest.bytes.size()); }
  void one(receipts::TestCase::Verdict& verdict) {
    verdict = static_cast<receipts::TestCase::Verdict>(take_number(rest));
  }
  void one(receipts::RunRecord& record) {
    record = record_from_json(receipts::Json::parse(field()));
  }
  void one(receipts::TestCase& item) { transfer_case(*this, item); }
  template <typename Period>
  void one(std::chrono::duration<std::int64_t, Period>& time) {
    time = std::chrono::duration<std::int64_t, Period>(take_number(rest));
  }
  template <typename Item>
  void one(std::vector<Item>& items) {
    for (std::int64_t left = take_number(rest); left > 0; --left) one(items.emplace_back());
  }
};

/// No receipt's signed bytes start like these.
std::string message_for(std::string_view body) {
  return std::string(kFormat).append(receipts::sha256(body).raw());
}

}  // namespace

std::string write_pass(const Pass& pass, const receipts::Key& key) {
  PassWriter body;
  transfer_pass(body, pass);
  PassWriter file = {std::string(kFormat)};
  file.all(key.id(), key.sign(message_for(body.bytes)));
  return file.bytes + body.bytes;
}

std::variant<Pass, PassFault> read_pass(std::string_view bytes, const receipts::Key& key) try {
  if (!bytes.starts_with(kFormat)) return PassFault::kDamaged;
  PassReader reader = {bytes.substr(kFormat.size())};
  if (reader.field() != key.id()) return PassFault::kStranger;
  const std::string_view signature = reader.field();
  if (!key.accepts(message_for(reader.rest), signature)) return PassFault::kDamaged;
  Pass pass;
  transfer_pass(reader, pass);
  return pass;
} catch (const Malformed&) {
  return PassFault::kDamaged;
}

}  // namespace verigate::runner
