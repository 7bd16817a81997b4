#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {

Proposal composer(const ProjectFolder& folder, const Options& options) {
  if (!folder.has("composer.json")) return {};
  const auto requires_package = [&](const std::string& name) {
    return folder.says("composer.json", "\"" + name + R"("\s*:)");
  };
  const auto has_file = [&](const std::string& pattern) {
    return !folder.names("", pattern).empty();
  };
  const std::string install = "composer install --no-interaction";
  Proposal found = {.kinds = {"PHP"},
                    .ignore = {"/vendor/"},
                    .prepare = {install},
                    .dependencies = {"/vendor/"},
                    .steps = {{"composer", install, {"/composer.json"}, {"/vendor/"}}}};
  if (!folder.says("composer.json", R"("lock"\s*:\s*false)"))
    add_lockfile(folder, "composer.lock", found);

  if (requires_package("laravel/pint") &&
      (folder.has("pint.json") || contains(automation(folder), R"(\bpint\b)"))) {
    found.checks.push_back({"format", "vendor/bin/pint --test", "vendor/bin/pint"});
  } else if (requires_package("friendsofphp/php-cs-fixer") &&
             has_file(R"(\.php-cs-fixer.*\.php)")) {
    const std::string fix = "vendor/bin/php-cs-fixer fix --using-cache=no";
    found.checks.push_back({"format", fix + " --dry-run --diff", fix});
  }
  if (requires_package("(?:phpstan/phpstan|[\\w-]+/larastan)") && has_file(R"(phpstan.*\.neon.*)"))
    found.checks.push_back({"lint", "vendor/bin/phpstan analyse --no-progress"});

  if (folder.own(R"((?i:tests?)/.*\.php|.*Test\.php)").empty()) return found;
  std::string program = "vendor/bin/phpunit";
  const bool is_configured = has_file(R"(phpunit(?:\.dist)?\.xml(?:\.dist)?)");
  if (requires_package("pestphp/pest")) {
    program = "vendor/bin/pest";
  } else if (!requires_package("phpunit/phpunit")) {
    if (requires_package("symfony/phpunit-bridge") || !is_configured) return found;
    // Another package may bring it in.
    if (!folder.says("composer.lock", "phpunit/phpunit\",") && is_installed("phpunit", options))
      program = "phpunit";
  }
  const Words tests = folder.those_present({"tests", "test", "Tests"});
  found.checks.push_back(reporting_test(line_of({program, "--log-junit .test-reports/phpunit.xml",
                                                 is_configured || tests.empty() ? "" : tests[0]}),
                                        "phpunit.xml"));
  append(found.ignore, {"/.phpunit.result.cache", "/.phpunit.cache/"});
  return found;
}

}  // namespace verigate::runner::detect
