#include "tests/fuzz/targets.hpp"

#include <map>

#include "matrix/canonical.hpp"
#include "matrix/loader.hpp"
#include "matrix/rules/classify.hpp"
#include "receipts/junit.hpp"
#include "receipts/junit_reader.hpp"
#include "receipts/receipt.hpp"
#include "receipts/record_json.hpp"
#include "runner/fingerprint/ignore_list.hpp"
#include "runner/git/index_file.hpp"
#include "runner/output/check_log.hpp"
#include "runner/reuse/file_list.hpp"
#include "runner/reuse/pass_file.hpp"
#include "sandbox/clean_config.hpp"
#include "sandbox/proxy/requests.hpp"

namespace verigate::testing {
namespace {

void require(bool holds) {
  if (!holds) throw std::logic_error("a property does not hold");
}

template <typename Refusal, typename Parse>
bool accepted(const Parse& parse) {
  try {
    parse();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

void fuzz_matrix(const std::string& bytes) {
  accepted<matrix::MatrixError>(
      [&] { require(!canonical_form(matrix::load(bytes, "m"), "").empty()); });
}

void fuzz_ignore(const std::string& bytes) {
  static_cast<void>(
      runner::IgnoreList("", runner::lines_of_ignore_file(bytes)).verdict("a/b.c", false));
  const std::string cleaned = sandbox::clean_git_config(bytes);
  require(cleaned.size() <= bytes.size());
}

/// With a checksum that fits, or nothing would get past it.
void fuzz_index(const std::string& bytes) {
  const receipts::Digest checksum =
      receipts::Hasher(receipts::Algorithm::kSha1).add(bytes).finish();
  const auto entries =
      runner::git::parse_index(bytes + std::string(checksum.raw().substr(0, receipts::kSha1Bytes)));
  require(!entries || entries->size() * 62 < bytes.size());
}

void fuzz_shell(const std::string& bytes) {
  require(!matrix::classify(matrix::ShellLine{bytes}).empty());
}

/// The prefilter must find exactly what a plain search does.
void fuzz_prefilter(const std::string& bytes) {
  const std::string literal = bytes.substr(0, runner::Prefilter::kShortest + bytes.size() % 6);
  if (literal.size() < runner::Prefilter::kShortest) return;
  runner::Prefilter prefilter;
  prefilter.add(literal);
  require(prefilter.find(bytes, 1) == bytes.find(literal, 1));
}

/// However the reads are cut, a secret on a line of its own never comes through.
void fuzz_redactor(const std::string& bytes) {
  fuzz_prefilter(bytes);
  static const std::string kSecret = "fake-secret-value";
  static const runner::SecretFinder kFinder({kSecret}, {});
  runner::CheckLog log(kFinder, {1000}, [](std::string_view) {});
  const std::string stream = bytes + "\n" + kSecret + "\n";
  const std::size_t step = 1 + bytes.size() % 23;
  for (std::size_t at = 0; at < stream.size(); at += step) {
    log.add(std::string_view(stream).substr(at, step));
    log.pause();
  }
  require(log.finish().text.find(kSecret) == std::string::npos);
}

void fuzz_receipt(const std::string& bytes) {
  accepted<receipts::Malformed>([&] { receipts::read_envelope(bytes); });
  accepted<receipts::Malformed>(
      [&] { to_json(receipts::record_of({"application/vnd.in-toto+json", bytes})); });
}

/// Whatever is read can be written, and read again.
void fuzz_junit(const std::string& bytes) {
  std::vector<receipts::TestCase> cases;
  if (!accepted<receipts::Malformed>([&] { cases = receipts::read_junit(bytes); })) return;
  require(
      receipts::read_junit(receipts::write_junit({.checks = {{.name = "c"}}}, {}, {{"c", cases}}))
          .size() > cases.size());
}

void fuzz_proxy(const std::string& bytes) {
  std::optional<sandbox::Request> request;
  accepted<std::exception>([&] { sandbox::parse_socks_greeting(bytes); });
  accepted<std::exception>([&] {
    request = bytes.starts_with('\5') ? sandbox::parse_socks(bytes)
                                      : sandbox::parse_http(bytes, std::nullopt);
  });
  if (!request) return;
  require(request->size <= bytes.size());
  require(!request->head || request->head->find("\r\n\r\n") == request->head->size() - 4);
  require(judge(request->destination, {}, {}).refusal.has_value());
}

void fuzz_pass(const std::string& bytes) {
  static const receipts::Key kKey = receipts::Key::parse(std::string(32, 'k'));
  require(std::holds_alternative<runner::PassFault>(runner::read_pass(bytes, kKey)));
  require(runner::compare_lists(bytes, bytes).differing == 0);
}

}  // namespace

void fuzz(const std::string& target, const std::string& bytes) {
  static const std::map<std::string, void (*)(const std::string&)> kTargets = {
      {"matrix", fuzz_matrix},     {"ignore", fuzz_ignore},   {"shell", fuzz_shell},
      {"redactor", fuzz_redactor}, {"receipt", fuzz_receipt}, {"junit", fuzz_junit},
      {"proxy", fuzz_proxy},       {"index", fuzz_index},     {"pass", fuzz_pass}};
  kTargets.at(target)(bytes);
}

}  // namespace verigate::testing
