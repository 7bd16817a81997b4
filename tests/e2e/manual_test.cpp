#include "matrix/loader.hpp"
#include "receipts/json.hpp"
#include "receipts/text.hpp"
#include "tests/support/workbench.hpp"

namespace verigate::testing {
namespace {

std::vector<std::string> matrices_shown() {
  std::vector<std::string> found;
  std::vector<fs::path> pages(fs::directory_iterator(SOURCE_FOLDER "/docs"), {});
  pages.emplace_back(SOURCE_FOLDER "/README.md");
  for (const fs::path& page : pages) {
    const std::string text = read_file(page);
    for (std::size_t at = 0; (at = text.find("```yaml\n", at)) != std::string::npos;) {
      at = text.find('\n', at);
      const std::string block = text.substr(at, text.find("```", at) - at);
      if (block.find("\nchecks:") != std::string::npos) found.push_back(block);
    }
  }
  found.push_back(read_file(SOURCE_FOLDER "/tests/data/format-1/verigate.yml"));
  return found;
}

/// The keys that the loader offers in place of an unknown one.
std::string keys_offered(const std::string& text) {
  try {
    matrix::load(text, "m");
  } catch (const matrix::MatrixError& error) {
    const std::string& remedy = error.diagnostics().front().remedy;
    return remedy.substr(remedy.find(':') + 2, remedy.size() - remedy.find(':') - 3);
  }
  return "";
}

std::string keys_of(const receipts::Json& schema) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : schema.at("properties").as<receipts::Json::Object>())
    keys.push_back(key);
  return receipts::join(keys, ", ");
}

class Manual : public Workbench {};
FOR_THIS_USER(Manual);

TEST_P(Manual, EveryMatrixShownIsValidByTheLoaderAndTheSchema) {
  const std::vector<std::string> shown = matrices_shown();
  EXPECT_GE(shown.size(), 5);
  for (const std::string& text : shown) EXPECT_NO_THROW(matrix::load(text, "m")) << text;
  if (sh("/usr/bin/python3 -c 'import jsonschema, yaml'").status != 0)
    GTEST_SKIP() << "needs jsonschema and yaml";
  const auto by_schema = [&](const std::string& text) {
    return sh(
        "/usr/bin/python3 -c 'import json, jsonschema, sys, yaml; "
        "jsonschema.validate(yaml.safe_load(sys.argv[2]), "
        "json.load(open(sys.argv[1])))' " SOURCE_FOLDER "/docs/matrix.schema.json " +
        quote(text));
  };
  for (const std::string& text : shown) EXPECT_THAT(by_schema(text), exits(0)) << text;
  for (const char* text :
       {"Checks: {a: b}", "checks: {a: {run: b, pass_env: c}}", "checks: [{run: b}]",
        "timeout: soon\nchecks: {a: b}", "profile: x\nchecks: {a: b}"}) {
    EXPECT_THAT(by_schema(text), exits(1)) << text;
    EXPECT_THROW(matrix::load(text, "m"), matrix::MatrixError) << text;
  }
}

TEST_P(Manual, TheSchemaHasExactlyTheLoadersKeys) {
  const auto schema = receipts::Json::parse(read_file(SOURCE_FOLDER "/docs/matrix.schema.json"));
  const receipts::Json& settings = schema.at("$defs").at("settings");
  EXPECT_EQ(keys_offered("x: y"), keys_of(schema) + ", " + keys_of(settings));
  EXPECT_EQ(keys_offered("limits: {x: y}"), keys_of(settings.at("properties").at("limits")));
  EXPECT_EQ(keys_offered("checks: {a: {x: y}}"),
            "run, " + keys_of(settings) + keys_of(schema.at("$defs").at("check")).substr(3));
}

TEST_P(Manual, ReceiptsOfFormatOneStillVerify) {
  launch.env["DATA"] = SOURCE_FOLDER "/tests/data/format-1";
  commit("git rm -qr .; cp $DATA/verigate.yml .");
  for (const std::string subject : {"", " --commit HEAD"}) {
    EXPECT_THAT(
        sh("VERIGATE_KEY=a-key-for-tests-that-protects-nothing verigate verify $DATA/hmac.json" +
           subject),
        exits(0));
    EXPECT_THAT(sh("verigate verify --public-key $DATA/public.pem $DATA/ed25519.json" + subject),
                exits(0));
  }
}

}  // namespace
}  // namespace verigate::testing
