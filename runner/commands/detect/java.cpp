#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {
namespace {

bool has_tests(const ProjectFolder& folder) {
  return !folder.sources(R"((?:.*/)?(?:test|src/\w+Test)/.*\.(?:java|kt|groovy|scala))").empty();
}

Proposal maven(const ProjectFolder& folder) {
  const std::string program = folder.has("mvnw") ? "./mvnw" : "mvn";
  Check check = {"build", program + " --offline --batch-mode test"};
  if (has_tests(folder)) {
    check.name = "test";
    check.junit = "**/target/surefire-reports/TEST-*.xml";
  }
  // dependency:go-offline misses what Surefire fetches when it starts. This starts it with no test.
  const Step step = {"maven",
                     program +
                         " --batch-mode test -Dtest=*Test*#none -DfailIfNoTests=false "
                         "-Dsurefire.failIfNoSpecifiedTests=false",
                     folder.those_present({"pom.xml", ".mvn"})};
  return {.kinds = {"Maven"},
          .checks = {check},
          .ignore = in_each_module(folder, R"(pom\.xml)", {"target"}),
          .prepare = {program + " test"},
          .steps = {step},
          .covers = {"Maven", "Gradle"}};
}

Proposal gradle(const ProjectFolder& folder) {
  const std::string program = folder.has("gradlew") ? "./gradlew" : "gradle";
  Check check = {"build", program + " --offline --no-daemon check"};
  if (has_tests(folder)) {
    // A task that is up to date writes no report. Under these plugins `test` is not the task.
    const bool has_variants =
        folder.any_says(folder.own(R"(.*\.gradle(?:\.kts)?)"),
                        R"(com\.android|plugins\.android|(?i:multiplatform))");
    check = {.name = "test",
             .command =
                 line_of({program, "--offline --no-daemon",
                          has_variants ? "--rerun-tasks" : "--no-build-cache cleanTest", "check"}),
             .junit = "**/build/test-results/**/TEST-*.xml"};
  }
  // A module needs no script of its own.
  Words outputs = in_each_module(folder, R"((?:build|settings)\.gradle(?:\.kts)?|src/)", {"build"});
  append(outputs, {".gradle/", ".kotlin/"});
  // Gradle has no command to fetch everything, but does so in order to write checksums.
  const Step step = {
      "gradle",
      program +
          " --no-daemon --dry-run --write-verification-metadata sha256 check && rm -f "
          "gradle/verification-metadata.dryrun.xml && rmdir --ignore-fail-on-non-empty gradle",
      {"*.gradle", "*.gradle.kts", "*.lockfile", "*.versions.toml", "gradle-wrapper.properties"}};
  Proposal found = {.kinds = {"Gradle"},
                    .checks = {check},
                    .ignore = outputs,
                    .prepare = {program + " check"},
                    .steps = {step},
                    .covers = {"Maven", "Gradle", "CMake"}};
  // It says where the Android SDK is.
  if (folder.has("local.properties")) found.dependencies = {"/local.properties"};
  return found;
}

}  // namespace

Proposal java(const ProjectFolder& folder, const Options& /*options*/) {
  if (folder.has("pom.xml")) return maven(folder);
  const Words scripts = folder.those_present(
      {"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"});
  return scripts.empty() ? Proposal{} : gradle(folder);
}

}  // namespace verigate::runner::detect
