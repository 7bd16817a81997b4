#include "sandbox/variables.hpp"

#include <gmock/gmock.h>

namespace verigate::sandbox {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(NamePatterns, AStarStandsForAnyText) {
  const Environment host = {{"E2E_URL", "x"}, {"E2E_", "x"}, {"MY_E2E_X", "x"}, {"DB_HOST", "x"}};
  EXPECT_THAT(expand_names({"E2E_*"}, host), ElementsAre("E2E_", "E2E_URL"));
  EXPECT_THAT(expand_names({"*_HOST", "M*E*X", "UNSET"}, host),
              ElementsAre("DB_HOST", "MY_E2E_X", "UNSET"));
}

TEST(NamePatterns, NeverMatchACredential) {
  for (const char* name :
       {"VERIGATE_KEY", "A_TOKEN", "A_PASSWORD", "A_SECRET_2", "KEY", "A_KEY_2", "A_APIKEY",
        "CI_JOB_JWT", "SSH_AUTH_SOCK", "PASS", "a_cookie", "MYSQL_PWD", "a_privateKey",
        "A_DEPLOYKEY", "A_DBPASS", "A_ADMINPW", "apiKeyId"})
    EXPECT_THAT(expand_names({"*"}, {{name, "x"}}), IsEmpty()) << name;
  for (const char* value : {"postgres://me:fake@db/x", "-----BEGIN PRIVATE KEY-----",
                            "a fake-key b", "Server=x;Pwd=fakefake"})
    EXPECT_THAT(expand_names({"*"}, {{"A", value}, {"VERIGATE_KEY", "fake-key\n"}}), IsEmpty())
        << value;
  for (const char* name : {"A_KEYBOARD", "MONKEY", "BYPASS", "GIT_AUTHOR_NAME", "TOKENIZERS_MODE"})
    EXPECT_THAT(expand_names({"*"}, {{name, "x"}}), ElementsAre(name));
  EXPECT_THAT(expand_names({"A_*", "A_TOKEN"}, {{"A_TOKEN", "x"}}), ElementsAre("A_TOKEN"));
}

TEST(NamePatterns, NorWhatWouldLeadOutOfTheSandbox) {
  for (const char* name :
       {"GIT_DIR", "GIT_INDEX_FILE", "TMPDIR", "PWD", "MAKEFLAGS", "https_proxy"})
    EXPECT_THAT(expand_names({"*"}, {{name, "x"}}), IsEmpty()) << name;
}

}  // namespace
}  // namespace verigate::sandbox
