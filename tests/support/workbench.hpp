#pragma once

#include <gmock/gmock.h>

#include "receipts/record.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch.hpp"

namespace verigate::testing {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

enum class User : std::uint8_t { kRoot, kOrdinary };

inline constexpr uid_t kOtherUser = 65534;

/// Matches a Ran by its status and by a part of what it printed.
::testing::Matcher<Ran> exits(int status, const std::string& text = "");

/// A person's machine in a scratch folder, $BENCH: a home, the built programs on PATH, and a
/// repository with a.txt, src/b.txt and an ignored build/, in which every script starts.
class Workbench : public ::testing::TestWithParam<User> {
 protected:
  void SetUp() override;
  /// A suite that says no also runs on a host that forbids them, such as a default container.
  [[nodiscard]] virtual bool needs_namespaces() const { return true; }

  [[nodiscard]] Ran sh(const std::string& script) const { return shell(script, launch); }
  /// For a script that must succeed. Gives its output, less the last newline.
  std::string ok(const std::string& script) const;  // NOLINT(modernize-use-nodiscard)
  void write(const std::string& path, const std::string& text) const;
  void commit(const std::string& script = "") const;
  /// Commits it as verigate.yml.
  void matrix(const std::string& text) const;

  /// Runs one check, named `c`, through the gate.
  [[nodiscard]] Ran gate(const std::string& command, const std::string& flags = "") const;
  /// What a command, which must succeed, prints as a check.
  [[nodiscard]] std::string inside(const std::string& command, const std::string& flags = "") const;

  [[nodiscard]] receipts::RunRecord record(const std::string& folder = ".verigate") const;
  /// The last receipt's changes, each as "KIND PATH".
  [[nodiscard]] std::vector<std::string> changes() const;
  [[nodiscard]] std::string fingerprint_by_git() const;
  [[nodiscard]] bool has_program(const std::string& name) const;

  Scratch bench;
  fs::path repo = bench.path() / "repo";
  Launch launch;
};

User this_user();
std::string name_of_user(const ::testing::TestParamInfo<User>& info);
std::string quote(const std::string& text);

}  // namespace verigate::testing

#define REQUIRE_PROGRAM(name) \
  if (!has_program(name)) GTEST_SKIP() << "needs " name

/// Runs a suite's tests both as root and as an ordinary user.
#define FOR_BOTH_USERS(Suite) \
  INSTANTIATE_TEST_SUITE_P(As, Suite, ::testing::Values(User::kRoot, User::kOrdinary), name_of_user)

/// For a suite in which the user makes no difference.
#define FOR_ORDINARY_USER(Suite) \
  INSTANTIATE_TEST_SUITE_P(As, Suite, ::testing::Values(User::kOrdinary), name_of_user)

/// For a suite that uses the library, or toolchains in the tester's home.
#define FOR_THIS_USER(Suite) \
  INSTANTIATE_TEST_SUITE_P(As, Suite, ::testing::Values(this_user()), name_of_user)
