#include "matrix/loader.hpp"

#include <gmock/gmock.h>

#include "matrix/canonical.hpp"
#include "matrix/selection.hpp"

namespace verigate::matrix {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

std::string meaning(const std::string& text, const Overrides& overrides = {}) {
  return canonical_form(load(text, "m.yml", overrides), "");
}

std::string faults(const std::string& text, const Overrides& overrides = {}) {
  try {
    load(text, "m.yml", overrides);
  } catch (const MatrixError& error) {
    std::string all;
    for (const Diagnostic& fault : error.diagnostics()) {
      EXPECT_NE(fault.remedy, "");
      all += describe(fault) + " | " + fault.remedy + "\n";
    }
    return all;
  }
  return "accepted";
}

std::string with_checks(int count) {
  std::string text = "checks:\n";
  for (int i = count; i > 0; --i) text += "  c" + std::to_string(i) + ": make\n";
  return text;
}

TEST(Loader, BothSpellingsMeanTheSame) {
  EXPECT_EQ(meaning("checks:\n  b: make\n  a: {run: [x, y]}\n"),
            meaning("version: 1\nchecks:\n- name: b\n  run: make\n- {name: a, run: [x, y]}\n"));
}

const std::string kKeyLine = "MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE=";

TEST(Loader, ASignersKeyIsItsPemOrItsLineAndNoPartOfTheMeaning) {
  const std::string pem =
      "-----BEGIN PUBLIC KEY-----\n    " + kKeyLine + "\n    -----END PUBLIC KEY-----";
  for (const std::string& value : {kKeyLine, "|\n    " + pem, ">-\n    " + pem, pem}) {
    const std::string text = "checks: {a: x}\nsigners:\n  Zoë's laptop: " + value;
    EXPECT_THAT(load(text, "m.yml").signers, ElementsAre(Signer{"Zoë's laptop", kKeyLine}));
    EXPECT_EQ(meaning(text), meaning("checks: {a: x}"));
  }
}

TEST(Loader, RefusesSignersThatCouldMislead) {
  const auto with = [](const std::string& signers) {
    return faults("checks: {a: x}\nsigners: " + signers);
  };
  EXPECT_THAT(with("{a: MC4CAQAwBQYDK2VwBCIEIsecret}"),
              ::testing::AllOf(HasSubstr("a private key"), ::testing::Not(HasSubstr("secret"))));
  EXPECT_THAT(with("{a: ssh-ed25519 AAAAC3Nz}"), HasSubstr("an SSH key"));
  for (const std::string& key : {kKeyLine.substr(0, 59), kKeyLine + kKeyLine, std::string(64, 'a')})
    EXPECT_THAT(with("{a: " + key + "}"), HasSubstr("not one Ed25519 public key"));
  EXPECT_THAT(with("{a: " + kKeyLine + ", b: " + kKeyLine + "}"),
              HasSubstr("already listed as 'a'"));
  EXPECT_THAT(with("{'$x,y': " + kKeyLine + "}"), HasSubstr("not a valid name"));
  EXPECT_THAT(with("[" + kKeyLine + "]"), HasSubstr("maps names to public keys"));
  std::string crowd;
  for (std::size_t i = 0; i <= kMaxSigners; ++i) crowd += "\n  s" + std::to_string(i) + ": x";
  EXPECT_THAT(with(crowd), HasSubstr("at most 1000 signers"));
}

TEST(Loader, KeepsSixteenChecksInOrderAndRefusesMore) {
  const Matrix matrix = load(with_checks(16), "m.yml");
  EXPECT_EQ(matrix.checks.front().name + matrix.checks.back().name, "c16c1");
  EXPECT_THAT(faults(with_checks(17)), HasSubstr("m.yml:18:3: 'c1' is the 17th check"));
}

TEST(Loader, ACheckGetsItsServicesInItsOwnOrder) {
  const Matrix matrix = load(R"(checks: {a: {run: make, services: [short, db, db]}, b: make}
services:
  db: {run: postgres, ready: 'localhost:5432', ready-timeout: 2m, non-root: true, cwd: sql, env: {A: b}}
  short: [redis-server]
  asked: {run: x, ready: [pg_isready]})",
                             "m.yml");
  const std::vector<Service>& services = matrix.checks.at(0).services;
  ASSERT_EQ(services.size(), 2U);
  EXPECT_EQ(services[0].name, "short");
  EXPECT_EQ(services[0].ready_timeout, 60s);
  EXPECT_EQ(services[1].ready_port, 5432);
  EXPECT_EQ(services[1].ready_timeout, 2min);
  EXPECT_TRUE(services[1].non_root);
  EXPECT_TRUE(matrix.checks.at(1).services.empty());
  EXPECT_TRUE(matrix.services.at(2).ready_command);
}

TEST(Loader, EverySettingOfAServiceOrAnImageIsPartOfTheMeaning) {
  std::set<std::string> meanings;
  const std::vector<std::string> settings = {"run: x",
                                             "run: y",
                                             "run: x, cwd: a",
                                             "run: x, env: {A: b}",
                                             "run: x, ready: 1",
                                             "run: x, ready: [y]",
                                             "run: x, ready: y",
                                             "run: x, ready-timeout: 1s",
                                             "run: x, non-root: true"};
  for (const std::string& setting : settings)
    meanings.insert(
        meaning("checks: {a: {run: x, services: s}}\nservices: {s: {" + setting + "}}"));
  const std::vector<std::string> of_check = {"",
                                             "non-root: true",
                                             "image: a",
                                             "image: b",
                                             "network: {connect: 1}",
                                             "network: {connect: 'a:1'}",
                                             "network: {connect: /a}"};
  for (const std::string& setting : of_check)
    meanings.insert(
        meaning("profile: filtered\nservices: {s: x}\nchecks: {a: {run: x, " + setting + "}}"));
  EXPECT_EQ(meanings.size(), settings.size() + of_check.size());
  EXPECT_EQ(meaning("checks: {a: x}"), meaning("image: a\nchecks: {a: {run: x, image: ''}}"));
}

TEST(Loader, SaysWhatIsWrongWithAService) {
  for (const auto& [text, fault] : std::vector<std::pair<std::string, std::string>>{
           {"services: {db: x}\nchecks: {a: {run: x, services: bd}}",
            "there is no service named 'bd'"},
           {"services: {db: {ready: 1}}\nchecks: {a: x}", "has no command"},
           {"services: {db: {image: postgres}}\nchecks: {a: x}", "no 'image' of its own"},
           {"services: {db: 'postgres:17'}\nchecks: {a: x}", "is an image"},
           {"services: {db: {run: x, ports: [1]}}\nchecks: {a: x}", "reaches every port"},
           {"services: {db: {run: x, ready: [1, 2]}}\nchecks: {a: x}",
            "one port number or a command"},
           {"services: {db: {run: x, ready: {port: 1}}}\nchecks: {a: x}",
            "one port number or a command"},
           {"services: {db: {run: x, ready: 'http://localhost:1'}}\nchecks: {a: x}", "curl"},
           {"profile: filtered\nchecks: {a: {run: x, network: {connect: '1:1'}}}",
            "a pair of ports"},
           {"services: [postgres]\nchecks: {a: x}", "at the top level, 'services' defines them"},
           {"services: {db: {run: x, ready: 70000}}\nchecks: {a: x}", "is not a port"},
           {"services: {a: x, b: x, c: x, d: x, e: x, f: x, g: x, h: x, i: x}\nchecks: {a: x}",
            "at most 8 services"},
           {"services: {b: x}\nchecks: {a: {run: x, services: b}, a.b: x}", "would share its log"},
           {"checks: {a: {run: x, image: --privileged}}", "is not the name of an image"},
           {"checks: {a: {run: x, network: {connect: 5432}}}", "the profile 'ci' refuses"},
           {"profile: filtered\nchecks: {a: {run: x, network: {connect: db}}}", "is not a server"}})
    EXPECT_THAT(faults(text), HasSubstr(fault)) << text;
}

TEST(Loader, ConnectAloneOpensNothingElse) {
  const Matrix matrix = load(R"(profile: development
network: {connect: [5432, 'LocalHost:5432', 'DB:1', '[fd00::1]:2', /run/a.sock]}
checks: {a: x, b: {run: x, network: {allow: example.org}}, c: {run: x, network: blocked},
  d: {run: x, network: {connect: 7, mode: blocked}}}
setup: {s: {run: x, network: {connect: 1}}})",
                             "m.yml");
  EXPECT_THAT(matrix.checks.at(0).network.connect,
              ElementsAre(Server{"", 5432}, Server{"db", 1}, Server{"fd00::1", 2},
                          Server{.socket = "/run/a.sock"}));
  EXPECT_EQ(network_of(matrix.checks.at(0), matrix), NetworkMode::kBlocked);
  EXPECT_EQ(network_of(matrix.checks.at(1), matrix), NetworkMode::kFiltered);
  EXPECT_TRUE(matrix.checks.at(2).network.connect.empty());
  EXPECT_THAT(matrix.checks.at(3).network.connect, ElementsAre(Server{"", 7}));
  EXPECT_EQ(matrix.setup.at(0).network.mode, NetworkMode::kAllowed);
}

TEST(Loader, AStepHasTheDefaultsButANetworkOfItsOwn) {
  const Matrix matrix = load(R"(timeout: 5m
setup:
  a: {run: npm ci, inputs: ./package.json, outputs: [node_modules]}
  b: {run: make, network: {allow: example.org}}
checks: {a: make})",
                             "m.yml");
  EXPECT_EQ(matrix.setup.at(0).timeout, 5min);
  EXPECT_THAT(matrix.setup.at(0).inputs, ElementsAre("/package.json"));
  EXPECT_EQ(matrix.setup.at(0).network.mode, NetworkMode::kAllowed);
  EXPECT_EQ(matrix.setup.at(1).network.mode, NetworkMode::kFiltered);
}

TEST(Loader, RefusesStepsAndDependenciesThatCannotWork) {
  const std::string checks = "\nchecks: {c: x}";
  EXPECT_THAT(faults("setup: {a: x, b: x, c: x, d: x, e: x, f: x, g: x, h: x, i: x}" + checks),
              HasSubstr("'i' is the 9th step"));
  EXPECT_THAT(faults("setup: {a: {run: x, junit: r.xml}}" + checks), HasSubstr("'junit'"));
  EXPECT_THAT(faults("setup: {a: x}\nchecks: {setup.a: x}"), HasSubstr("setup.a"));
  for (const std::string path : {"../lib", "~/.cache"})
    EXPECT_THAT(faults("dependencies: " + path + checks), HasSubstr("m.yml:1:")) << path;
}

TEST(Loader, CleanSettingsArePartOfTheMeaningUnlessAtTheirDefaults) {
  const auto with = [](const std::string& line) { return meaning(line + "\nchecks: {c: x}"); };
  EXPECT_EQ(with("clean: false\ndependencies: []\nsetup: {}"), with(""));
  const std::set all = {with(""),
                        with("clean: true"),
                        with("dependencies: a"),
                        with("setup: {s: x}"),
                        with("setup: {s: {run: x, inputs: a}}"),
                        with("setup: {s: {run: x, outputs: a}}")};
  EXPECT_EQ(all.size(), 6);
}

TEST(Loader, TopLevelSettingsAreDefaultsWhereverTheyStand) {
  const Matrix matrix = load(R"(checks:
  a: make
  b: {run: true, timeout: 90, env: {B: no}, pass-env: Y}
timeout: 10m
env: {A: 1.10, B: 2}
pass-env: [X]
)",
                             "m.yml");
  EXPECT_EQ(matrix.checks[0].timeout, 10min);
  EXPECT_EQ(matrix.checks[1].timeout, 90s);
  EXPECT_EQ(matrix.checks[1].command, Command(ShellLine{"true"}));
  EXPECT_THAT(matrix.checks[1].env, ElementsAre(Pair("A", "1.10"), Pair("B", "no")));
  EXPECT_THAT(matrix.checks[1].pass_env, ElementsAre("X", "Y"));
}

TEST(Loader, FlagsReplaceChecksAndKeepDefaults) {
  const Overrides flags = {.checks = {{"x", "one"}}, .test_command = "two", .timeout = "5s"};
  EXPECT_EQ(meaning("cwd: sub\nchecks: {a: make}", flags),
            meaning("cwd: sub\ntimeout: 5s\nchecks: {x: one, tests: two}"));
  EXPECT_THAT(faults("", {.checks = {{"x", "a"}, {"x", "b"}}}),
              HasSubstr("--check: duplicate check name"));
}

TEST(Loader, SettingsForFailuresArePartOfTheMeaningUnlessAtTheirDefaults) {
  const auto with = [](const std::string& keys) {
    return meaning("checks: {c: {run: x, junit: r.xml, " + keys + "}}");
  };
  EXPECT_EQ(with("retries: 0, allow-failure: false"), with(""));
  const std::set all = {with(""),       with("retries: 1"), with("allow-failure: true"),
                        with("fix: x"), with("fix: [x]"),   with("min-tests: 1")};
  EXPECT_EQ(all.size(), 6);
}

TEST(Loader, EachFaultHasItsPlaceAndRemedy) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "m.yml:1:1: the matrix has no checks"},
      {"- a", "must be a mapping"},
      {"Checks: {a: b}", "m.yml:1:1: unknown key 'Checks' | Did you mean 'checks'?"},
      {"checks:\n  a:\n    run: b\n    pass_env: [X]",
       "m.yml:4:5: unknown key 'pass_env' | Did you mean 'pass-env'?"},
      {"checks:\n  a: x\n  a: y", "m.yml:3:3: duplicate key 'a', first used on line 2"},
      {"checks:\n- {name: a, run: x}\n- {name: a, run: y}", "m.yml:3:10: duplicate check name"},
      {"checks:\n- run: x", "needs a name"},
      {"checks:\n  a:", "m.yml:2:3: the command is empty"},
      {"checks: {a: '  '}", "the command is empty"},
      {"checks: {a: '# only a comment'}", "the command is empty"},
      {"checks: {a: []}", "the command is empty"},
      {"checks: {a: {cwd: x}}", "has no command"},
      {"checks: {a: {run: x, retries: 6}}", "m.yml:1:31: '6' is not a number from 0 to 5"},
      {"retries: -1\nchecks: {a: x}", "m.yml:1:10: '-1' is not a number"},
      {"checks: {a: {run: x, allow-failure: maybe}}", "m.yml:1:37: "},
      {"allow-failure: true\nchecks: {a: x}", "m.yml:1:1: unknown key"},
      {"checks: {a: {run: x, junit: r.xml, min-tests: 1.5}}", "m.yml:1:47: '1.5' is not a number"},
      {"checks: {a: {run: x, min-tests: 3}}", "m.yml:1:22: 'min-tests' counts the tests in JUnit"},
      {"checks: {a: {run: x, fix: ''}}", "m.yml:1:27: the command is empty"},
      {"checks: {a: {run: x, pass-env: ['A_?']}}", "m.yml:1:33: 'A_?' is not a valid pattern"},
      {"checks: {a: {run: x, retries: 1}, a.try-1: x}", "would share its log with a try of 'a'"},
      {"checks: {-a: x}", "not a valid check name"},
      {"checks: {a/b: x}", "not a valid check name"},
      {"checks: {" + std::string(65, 'a') + ": x}", "not a valid check name"},
      {"checks:\n  a: ! grep TODO", "as a tag"},
      {"checks:\n  a: 'open\n  b: x\n", "never closed"},
      {"checks:\n\ta: x", "m.yml:2:1: YAML does not allow tabs"},
      {"checks: {a: x}\n---\nchecks: {b: x}", "m.yml:2:1: a second YAML document"},
      {R"(checks: {a: "x\0"})", "NUL"},
      {"checks: {a: x\xff}", "not valid UTF-8"},
      {"version: 2\nchecks: {a: x}", "unknown matrix version"},
      {"pass-env: [VERIGATE_KEY]\nchecks: {a: x}", "signing key"},
      {"redact: ['(']\nchecks: {a: x}", "invalid redact pattern"},
      {"redact: ['a*']\nchecks: {a: x}", "matches empty text"},
      {"outputs: [../x]\nchecks: {a: x}", "not a path below the workspace"},
      {"checks: {a: {run: x, workspace: isolated}}", "at the top level"},
      {", x", "invalid YAML"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(faults(text), HasSubstr(message)) << text;
}

TEST(Loader, ReportsAllFaultsAtOnce) {
  EXPECT_THAT(faults("timeout: soon\nchecks:\n  a: ''\n"),
              ::testing::ContainsRegex("m.yml:1:10: .*\nm.yml:3:6: "));
}

TEST(Loader, ReadsFilesAsEditorsSaveThem) {
  const std::string clean = "checks:\n  a: |\n    one\n    two\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (const std::string& text : {"\xEF\xBB\xBF" + clean, utf16, "--- # é\n" + clean + "...\n",
                                  std::string("checks:\r\n  a: |\r\n    one\r\n    two\r\n")}) {
    EXPECT_EQ(meaning(text), meaning(clean));
  }
}

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const unsigned unit : text) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit);
    bytes += big_endian ? std::string{high, low} : std::string{low, high};
  }
  return bytes;
}

TEST(Loader, ReadsUtf16InEitherByteOrderMarkedOrNot) {
  const std::string expected = meaning("checks:\n  a: echo é € 😀\n");
  for (const bool big_endian : {false, true}) {
    for (const std::u16string mark : {u"", u"\uFEFF"}) {
      const std::string bytes = as_utf16(mark + u"checks:\r\n  a: echo é € 😀\r", big_endian);
      EXPECT_EQ(meaning(bytes), expected) << big_endian << mark.size();
      EXPECT_THAT(faults(bytes + "x"), HasSubstr("damaged UTF-16"));
    }
  }
}

TEST(Loader, ResolvesAnchorsAndMergeKeys) {
  EXPECT_EQ(meaning("checks:\n  a: &base {run: x, cwd: d}\n  b: {<<: *base, run: z}"),
            meaning("checks:\n  a: {run: x, cwd: d}\n  b: {run: z, cwd: d}"));
}

TEST(Loader, BoundsSizeDepthAndAliases) {
  EXPECT_THAT(faults(std::string(kMaxFileBytes + 1, '#')), HasSubstr("larger than 1 MiB"));
  EXPECT_THAT(faults("a: " + std::string(100, '[') + std::string(100, ']')),
              HasSubstr("deeper than 16"));
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) {
    const std::string before = "*a" + std::to_string(i - 1);
    bomb += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [" + before + ", " + before +
            "]\n";
  }
  EXPECT_THAT(faults(bomb), HasSubstr("aliases"));
}

// Stored receipts hold a digest of this text.
TEST(CanonicalForm, IsStable) {
  EXPECT_EQ(meaning("checks: {a: make}"),
            "matrix 1 1\nfolder 0 \nprofile 2 ci\nworkspace 8 in-place\ncheck 1 a\nshell 4 "
            "make\ncwd 1 .\ntimeout 7 1800000\n");
}

TEST(CanonicalForm, DiffersForEverySetting) {
  std::set<std::string> seen = {meaning("checks: {a: x}"), meaning("checks: {a: [x]}"),
                                meaning("checks: {a: {run: x, workspace: read-only}}")};
  EXPECT_EQ(seen.size(), 3U);
  for (const std::string setting :
       {"profile: development", "workspace: isolated", "ignore: [x]", "redact: [x]", "outputs: [x]",
        "cwd: x", "timeout: 1s", "env: {x: y}", "pass-env: [x]", "limits: {output: 2MB}"}) {
    EXPECT_TRUE(seen.insert(meaning(setting + "\nchecks: {a: x}")).second) << setting;
  }
}

}  // namespace
}  // namespace verigate::matrix
