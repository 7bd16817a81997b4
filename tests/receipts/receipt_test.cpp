#include "receipts/receipt.hpp"

#include <gmock/gmock.h>

#include "receipts/base64.hpp"
#include "receipts/json.hpp"
#include "receipts/verification.hpp"
#include "tests/support/sample_record.hpp"

namespace verigate::receipts {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using testing::passing_record;

const Key kKey = Key::parse(std::string(32, 'k'));

std::vector<Objection> objections(const std::string& receipt, const Key& key = kKey) {
  const RunRecord good = passing_record();
  std::vector<Objection> found;
  for (const Rejection& rejection : verify({{"r", receipt}}, {key},
                                           {.fingerprint = [&] { return good.fingerprint; },
                                            .matrix = good.matrix.digest,
                                            .checks = {"a", "b"}})
                                        .rejections) {
    found.push_back(rejection.objection);
  }
  return found;
}

std::string resigned(const std::string& from, const std::string& to) {
  Envelope envelope = read_envelope(write_receipt(passing_record(), kKey));
  envelope.payload.replace(envelope.payload.find(from), from.size(), to);
  return write_envelope(sign(envelope.type, envelope.payload, kKey));
}

TEST(Envelope, MatchesThePublishedVector) {
  const std::string type = "http://example.com/HelloWorld";
  EXPECT_EQ(pre_authentication_encoding(type, "hello world"),
            "DSSEv1 29 http://example.com/HelloWorld 11 hello world");
  std::string secret;
  for (char byte = 0; byte < 32; ++byte) secret += byte;
  const Key key = Key::parse(secret);
  EXPECT_EQ(
      sign(type, "hello world", key).signatures.at(0).bytes,
      parse_digest("9430922226f48f471f016370815509ba512ee3e2579d6adb4c6ee4620f80bf2f")->raw());
}

TEST(Base64, AcceptsBothAlphabetsAndOneSpellingOfEach) {
  EXPECT_EQ(from_base64("+/8="), "\xFB\xFF");
  EXPECT_EQ(from_base64("-_8"), "\xFB\xFF");
  for (const char* text : {"+/9=", "+/8==", "=", "a", "+/ 8"})
    EXPECT_EQ(from_base64(text), std::nullopt) << text;
}

TEST(Receipt, OnlyARecordThatSaysSoIsClean) {
  RunRecord record = passing_record();
  const Expectation expected = {.fingerprint = [&] { return record.fingerprint; },
                                .matrix = record.matrix.digest,
                                .checks = {"a", "b"},
                                .clean = true};
  const auto rejections = [&] {
    return verify({{"r", write_receipt(record, kKey)}}, {kKey}, expected).rejections;
  };
  EXPECT_THAT(rejections(),
              ElementsAre(::testing::Field(&Rejection::objection, Objection::kNotClean)));
  record.clean = true;
  EXPECT_THAT(rejections(), IsEmpty());
}

TEST(Receipt, APassNeedsEveryStepToHavePassedOrToBeUpToDate) {
  const auto reason_with = [](const CheckRecord& step) {
    RunRecord record = passing_record();
    record.setup = std::vector{step};
    conclude(record);
    return record.reason;
  };
  EXPECT_EQ(reason_with(passing_record().checks.front()), std::nullopt);
  EXPECT_EQ(reason_with({.status = Status::kSkipped, .reason = Reason::kUpToDate}), std::nullopt);
  EXPECT_EQ(reason_with({.status = Status::kSkipped}), Reason::kSetupFailed);
  EXPECT_EQ(reason_with({.status = Status::kFailed, .reason = Reason::kCheckFailed}),
            Reason::kSetupFailed);
}

TEST(Receipt, IsAnInTotoStatement) {
  const RunRecord record = passing_record();
  const Envelope envelope = read_envelope(write_receipt(record, kKey));
  EXPECT_EQ(envelope.type, "application/vnd.in-toto+json");
  const Json statement = Json::parse(envelope.payload);
  EXPECT_EQ(statement.text("_type"), "https://in-toto.io/Statement/v1");
  EXPECT_EQ(statement.text("predicateType"), "https://in-toto.io/attestation/test-result/v0.1");
  EXPECT_EQ(statement.at("predicate").text("result"), "PASSED");
  const Json& digest = statement.at("subject").as<Json::Array>().at(0).at("digest");
  EXPECT_EQ(digest.text("gitTree"), record.fingerprint.hex());
  EXPECT_EQ(digest.text("gitCommit"), record.commit);
}

TEST(Receipt, ItsStandardFieldsClaimNoMoreThanTheRecord) {
  const auto claims = [](const std::function<void(RunRecord&)>& change) {
    RunRecord record = passing_record();
    change(record);
    const Json statement = Json::parse(read_envelope(write_receipt(record, kKey)).payload);
    const Json& digest = statement.at("subject").as<Json::Array>().at(0).at("digest");
    return statement.at("predicate").text("result") +
           (digest.find("gitCommit") != nullptr ? " commit" : "");
  };
  EXPECT_EQ(claims([](RunRecord& run) { run.checks[1].status = Status::kSkipped; }),
            "WARNED commit");
  EXPECT_EQ(claims([](RunRecord& run) { run.sandbox = {"none"}; }), "WARNED commit");
  EXPECT_EQ(claims([](RunRecord& run) { run.tree.reset(); }), "PASSED");
  EXPECT_EQ(claims([](RunRecord& run) { run.policy.locally_ignored = {"helper"}; }), "PASSED");
}

TEST(Receipt, CaveatsAreThoseOfAllTheRecordsTogether) {
  RunRecord other = passing_record();
  EXPECT_TRUE(caveats_of({other}).is_exact());
  other.ignored = {"dist/"};
  other.ignored_count = 3;
  EXPECT_EQ(describe(caveats_of({passing_record(), other})),
            "  The checks could also see these ignored paths: dist/ and 2 more\n");
  other.ignored.reset();
  EXPECT_FALSE(caveats_of({other, passing_record()}).is_exact());
}

TEST(Receipt, KeepsTheRecordWhole) {
  RunRecord record = passing_record();
  record.checks[0].changes = {{"q\"\\/\n\x01\x7f é 😀", ChangeKind::kMode, "why"}};
  record.policy.ignore_files = {{"x", sha256("x")}};
  record.started_at = std::chrono::sys_seconds(std::chrono::seconds(2'000'000'000));
  EXPECT_EQ(record_of(read_envelope(write_receipt(record, kKey))), record);
}

TEST(Verification, AcceptsAReformattedEnvelope) {
  std::string receipt = write_receipt(passing_record(), kKey);
  EXPECT_THAT(objections(receipt), IsEmpty());
  std::erase(receipt, '\n');
  EXPECT_THAT(objections("\xEF\xBB\xBF{\"extra\": 1.5,\r\n" + receipt.substr(1) + "\r\n"),
              IsEmpty());
}

TEST(Verification, RejectsEveryAlteredOrMissingByte) {
  const Envelope good = read_envelope(write_receipt(passing_record(), kKey));
  for (std::size_t at = 0; at < good.payload.size() + 32; ++at) {
    Envelope bad = good;
    ++(at < 32 ? bad.signatures[0].bytes[at] : bad.payload[at - 32]);
    ASSERT_THAT(objections(write_envelope(bad)), ElementsAre(Objection::kSignature)) << at;
  }
  const std::string text = write_envelope(good);
  for (std::size_t size = 0; size < text.size() - 1; ++size) {
    ASSERT_THAT(objections(text.substr(0, size)), ElementsAre(Objection::kMalformed)) << size;
  }
  EXPECT_THAT(objections(write_envelope({good.type, good.payload, {}})),
              ElementsAre(Objection::kSignature));
}

TEST(Verification, RejectsWhatItDoesNotUnderstand) {
  const std::string good = write_receipt(passing_record(), kKey);
  for (const std::string& receipt :
       {resigned(R"("format": 1)", R"("format": 99)"),
        resigned(R"("format": 1)", R"("format": 1, "format": 1)"),
        resigned(passing_record().fingerprint.hex(), sha256("other").hex()),
        write_envelope(sign("text/plain", read_envelope(good).payload, kKey)),
        R"({"payload": "",)" + good.substr(1), good + "x", std::string(100'000, '['),
        good + std::string(kMaxEnvelopeBytes, ' ')}) {
    EXPECT_THAT(objections(receipt), ElementsAre(Objection::kMalformed)) << receipt.substr(0, 60);
  }
}

TEST(Verification, NeedsTheIsolationThatTheProfileAsksFor) {
  RunRecord record = passing_record();
  record.sandbox.guarantees["no_network"] = false;
  EXPECT_THAT(objections(write_receipt(record, kKey)), ElementsAre(Objection::kNoSandbox));
}

TEST(Verification, JudgesEachChecksOwnIsolation) {
  RunRecord record = passing_record();
  CheckRecord& check = record.checks[1];
  check.backend = "container";
  check.guarantees = record.sandbox.guarantees;
  check.image = {"tools", "sha256:00", "podman"};
  check.services = {{{.name = "db", .status = Fate::kKilled}}};
  const Expectation expected = {.fingerprint = [&] { return record.fingerprint; },
                                .matrix = record.matrix.digest,
                                .checks = {"a", "b"},
                                .backend = record.sandbox.backend};
  const auto is_accepted = [&] {
    return verify({{"r", write_receipt(record, kKey)}}, {kKey}, expected).rejections.empty();
  };
  EXPECT_TRUE(is_accepted());
  EXPECT_EQ(record_of(read_envelope(write_receipt(record, kKey))).checks[1], check);
  check.image.reset();
  EXPECT_FALSE(is_accepted());
  check.backend = record.sandbox.backend;
  EXPECT_TRUE(is_accepted());
  check.guarantees = {{{"path_rules", true}, {"no_network", false}}};
  EXPECT_FALSE(is_accepted());
}

TEST(Conclusion, APassNeedsEveryCheckToPassOnTheRunsFingerprint) {
  const auto result_after = [](const std::function<void(RunRecord&)>& change) {
    RunRecord record = passing_record();
    change(record);
    conclude(record);
    return record.result;
  };
  const CheckRecord unselected = {.reason = Reason::kNotSelected};
  EXPECT_EQ(result_after([&](RunRecord& r) { r.checks[1] = unselected; }), Result::kPassed);
  EXPECT_EQ(result_after([&](RunRecord& r) { r.checks = {unselected}; }), Result::kFailed);
  EXPECT_EQ(result_after([](RunRecord& r) { r.checks[1].status = Status::kSkipped; }),
            Result::kFailed);
  EXPECT_EQ(result_after([](RunRecord& r) { r.checks[1].fingerprint_after.reset(); }),
            Result::kFailed);
  EXPECT_EQ(result_after([](RunRecord& r) { r.reason = Reason::kInterrupted; }), Result::kFailed);
  EXPECT_EQ(result_after([](RunRecord& r) { r.checks[0].reason = Reason::kWorkspaceChanged; }),
            Result::kInvalid);
}

TEST(Verification, TheVerifiersKeyDecidesTheAlgorithm) {
  const Key signer = Key::parse(Key::generate_ed25519());
  const Key verifier = Key::parse(signer.public_pem());
  Envelope envelope = read_envelope(write_receipt(passing_record(), signer));
  EXPECT_THAT(objections(write_envelope(envelope), verifier), IsEmpty());
  for (char& byte : envelope.signatures[0].bytes) {
    ++byte;
    EXPECT_THAT(objections(write_envelope(envelope), verifier), ElementsAre(Objection::kSignature));
    --byte;
  }
  // Anybody can compute an HMAC under the public key's text.
  envelope.signatures[0].bytes =
      hmac_sha256(signer.public_pem(), pre_authentication_encoding(envelope.type, envelope.payload))
          .raw();
  EXPECT_THAT(objections(write_envelope(envelope), verifier), ElementsAre(Objection::kSignature));
}

TEST(Verification, ReceiptsForOneTreeMustStillShareAFingerprint) {
  RunRecord one = passing_record();
  one.tree = "t";
  RunRecord other = one;
  other.fingerprint = sha256("other");
  const Decision decision =
      verify({{"a", write_receipt(one, kKey)}, {"b", write_receipt(other, kKey)}}, {kKey},
             {.tree = "t", .matrix = one.matrix.digest});
  EXPECT_EQ(decision.rejections.at(0).objection, Objection::kOtherWorkspace);
}

}  // namespace
}  // namespace verigate::receipts
