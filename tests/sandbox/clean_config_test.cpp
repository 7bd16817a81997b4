#include "sandbox/clean_config.hpp"

#include <gmock/gmock.h>

namespace verigate::sandbox {
namespace {

TEST(GitConfig, LosesItsCredentials) {
  const std::map<std::string, std::string> cases = {
      {"[http]\n\tExtraHeader = a \\\n b\n\tversion = 2\n", "[http]\n\n\tversion = 2\n"},
      {"[http \"https://a/]\"] extraheader = x", "[http \"https://a/]\"]\n"},
      {"[credential]\r\nhelper = x\r\n[a]\r\nb\r\n", "[credential]\r\n\n[a]\r\nb\r\n"},
      {"[github]\ntoken = x\nuser = y\n", "[github]\n\nuser = y\n"},
      {"[remote \"o\"]\nurl = https://x@h/r\nurl = ssh://u:p@h/r\n",
       "[remote \"o\"]\nurl = https://h/r\nurl = ssh://h/r\n"}};
  for (const auto& [text, cleaned] : cases) EXPECT_EQ(clean_git_config(text), cleaned);
}

TEST(GitConfig, KeepsAllElseByteForByte) {
  const std::string text =
      "\xEF\xBB\xBF# note\n\n[user]\n  name = \xE9 ; x\n[remote \"o\"]\nurl = "
      "ssh://git@h/r\n[alias]\nsecret = log\n?junk\\";
  EXPECT_EQ(clean_git_config(text), text);
}

TEST(MavenSettings, LoseTheirCredentials) {
  EXPECT_EQ(clean_maven_settings("<s><servers/><url>https://u:p@h</url><sonar.token>x</"
                                 "sonar.token><proxies>\n<a/></proxies></s>"),
            "<s><servers/><url>https://h</url></s>");
}

TEST(NpmConfig, KeepsItsPlainSettings) {
  EXPECT_EQ(
      clean_npm_config(
          "script-shell=bash\n//h/:_authToken=x\n_auth=x\nkey=x\n@a:registry=https://u:p@h\n"),
      "script-shell=bash\n@a:registry=https://h\n");
}

}  // namespace
}  // namespace verigate::sandbox
