#include "runner/commands/detect/node_scripts.hpp"

#include <Poco/String.h>
#include <re2/re2.h>

#include "receipts/text.hpp"

namespace verigate::runner::detect {
namespace {

/// The usual names of the scripts for each job, the likeliest first.
const std::map<std::string, Words>& script_names() {
  static const std::map<std::string, Words> kNames = {
      {"format",
       {"format:check", "format-check", "check-format", "check:format", "fmt:check",
        "prettier:check", "lint:format", "lint:prettier", "format", "fmt", "prettier", "format:fix",
        "format:write", "fmt:fix", "prettier:fix", "prettier:write", "fix:format"}},
      {"lint",
       {"lint:check", "lint:ci", "lint", "eslint", "lint:js", "lint:fix", "lint-fix", "fix:lint",
        "fix"}},
      {"typecheck",
       {"typecheck", "type-check", "check-types", "check:types", "types:check", "test:types",
        "tsc"}},
      {"build", {"build"}},
      {"test", {"test", "test:unit", "test:run", "test:ci", "unit"}}};
  return kNames;
}

bool writes(const std::string& text) {
  return contains(text, R"(--(?:fix|write|apply(?:-unsafe)?)(?:[\s"']|$)|prettier[^&\n]* -w\b|)"
                        R"(format:write|dprint fmt|(?m:vue-cli-service lint$))");
}

std::string run(const std::string& tool, const std::string& script, const std::string& flags = "") {
  return line_of({tool, "run", script, tool == "npm" && !flags.empty() ? "--" : "", flags});
}

/// One command of a formatter or linter, made to check or to write. Empty for any other.
std::string turned(std::string command, bool to_write) {
  struct Flags {
    const char* program;
    const char* check;
    const char* write;
  };
  static const std::vector<Flags> kFlags = {
      {"prettier", "--check", "--write"},
      {"biome (?:check|format|lint)", "", "--write"},
      {"vue-cli-service lint", "--no-fix", ""},
      {"eslint|stylelint|oxlint|standard|xo|(?:next|ng) lint", "", "--fix"}};
  RE2::Replace(&command, "^biome ci", "biome check");
  for (const Flags& flags : kFlags) {
    if (!matches(command, std::string("(?:") + flags.program + R"()(?: [^;&<>`$\x00-\x1f]*)?)") ||
        contains(command, R"( \|| #| --(?: |$))"))
      continue;
    const RE2 modes(command.starts_with("prettier")
                        ? " (?:--write|--check|--list-different|-[wcl])( |$)"
                        : " (?:--fix|--no-fix|--write|--unsafe|--apply(?:-unsafe)?)( |$)");
    while (RE2::Replace(&command, modes, R"(\1)")) {
    }
    return line_of({command, to_write ? flags.write : flags.check});
  }
  return "";
}

/// A script of such commands, as one to run in its place. To fix, other commands are left out,
/// unless they could bear on the rest.
std::string turned_script(const std::string& tool, const std::string& script, bool to_write) {
  Words commands;
  for (const std::string& part : captures(script + "&&", "(.*?)&&")) {
    const std::string command = turned(Poco::trim(part), to_write);
    if (!command.empty())
      commands.push_back(line_of({run_installed(tool), command}));
    else if (!to_write || contains(part, R"(^\s*(?:cd|pushd|export|\w+=\S*)\b)"))
      return "";
  }
  return receipts::valid_text(script) == script ? receipts::join(commands, " && ") : "";
}

std::optional<Check> style_check(const Package& package, const std::string& tool,
                                 const std::string& job) {
  Check check = {job};
  Words reading;
  Words writing;
  for (const std::string& name : script_names().at(job)) {
    // One that is called just that may fix anything.
    if (package.script(name).empty() || (name == "fix" && !writes(package.reach(name)))) continue;
    // A script that hands the job to other packages does not show whether it writes.
    const bool is_unclear =
        matches(name, "format|fmt|prettier") &&
        !contains(package.reach(name), R"(check|list-different| -[cl]\b|biome format)");
    (writes(package.reach(name)) || is_unclear || contains(name, "fix|write") ? writing : reading)
        .push_back(name);
  }
  if (!reading.empty())
    check.command = run(tool, reading[0]);
  else if (!writing.empty())
    check.command = turned_script(tool, package.script(writing[0]), false);
  if (check.command.empty()) return std::nullopt;
  check.fix = writing.empty() ? turned_script(tool, package.script(reading[0]), true)
                              : run(tool, writing[0]);
  return check;
}

bool is_real_test(const ProjectFolder& folder, const std::string& script) {
  if (script.empty() || matches(script, R"(echo [^&;|]*(?:(?:&&|;) *exit \d)?|exit \d|true)") ||
      contains(script, "no test specified|cypress open"))
    return false;
  // Project generators write such a script before there is any test.
  return !matches(script, "(?:jest|vitest|(?:react-scripts|ng) test)(?: [^&;|]*)?") ||
         !folder.sources(R"((?i).*(?:test|spec).*\.[cm]?[jt]sx?)").empty() ||
         !folder.own(R"((?:.*/)?(?:__tests__|tests?)/.+)").empty();
}

/// Flags go to a script's last command, so that decides how to stop a watch and get a report.
Check test_check(const Package& package, const std::string& tool, const std::string& name) {
  const std::string script = package.script(name);
  const std::string last =
      line_of(captures(script, R"((?:^|&&)\s*(?:(?:cross-env|npx|c8|nyc|\w+=\S*) +)*([^&;|]*)$)"));
  const bool has_reporter = contains(last, "--(?:test-)?reporter|--outputFile| -R ");
  if (matches(last, "vitest(?: .*)?") && !contains(last, "watch")) {
    const std::string once = contains(last, R"(\brun\b)") ? "" : "--run";
    if (has_reporter) return {"test", run(tool, name, once)};
    return reporting_test(run(tool, name,
                              line_of({once, "--reporter=default --reporter=junit",
                                       "--outputFile.junit=.test-reports/vitest.xml"})),
                          "vitest.xml");
  }
  if (matches(last, "(?:node|tsx)(?: .*)? --test(?: .*)?") && !has_reporter) {
    // Node takes no flag after a file's name.
    return reporting_test(
        "NODE_OPTIONS=\"$NODE_OPTIONS --test-reporter=spec --test-reporter-destination=stdout "
        "--test-reporter=junit --test-reporter-destination=.test-reports/node.xml\" " +
            run(tool, name),
        "node.xml");
  }
  if (matches(last, "mocha(?: .*)?") && !has_reporter) {
    // Mocha has one reporter at a time, so only the report tells what failed.
    return reporting_test(
        run(tool, name, "--reporter xunit --reporter-options output=.test-reports/mocha.xml") +
            " || { cat .test-reports/mocha.xml; exit 1; }",
        "mocha.xml");
  }
  if (matches(last, "bun test(?: .*)?") && !has_reporter) {
    return reporting_test(
        run(tool, name, "--reporter=junit --reporter-outfile=.test-reports/bun.xml"), "bun.xml");
  }
  if (matches(last, "ng test(?: .*)?")) {
    const bool needs_browser =
        holds(package.dependencies, "karma-chrome-launcher") && !contains(last, "--browsers");
    return {"test",
            run(tool, name,
                needs_browser ? "--watch=false --browsers=ChromeHeadless" : "--watch=false")};
  }
  if (matches(last, "jest .*--watch.*"))
    return {"test", run(tool, name, "--watch=false --watchAll=false")};
  if (matches(last, "vitest .*watch.*")) return {"test", run_installed(tool) + " vitest run"};
  const bool would_watch =
      contains(package.reach(name), "(?:react-scripts|craco|react-app-rewired) test|vitest");
  return {"test", line_of({would_watch ? "CI=true" : "", run(tool, name)})};
}

std::optional<Check> tests_of(const ProjectFolder& folder, const Package& package,
                              const std::string& tool) {
  Words names = script_names().at("test");
  std::erase_if(
      names, [&](const std::string& name) { return !is_real_test(folder, package.script(name)); });
  for (const std::string& name : names) {
    if (!contains(package.reach(name),
                  R"(--watch(?:All)?\s|vitest watch|playwright test|cypress run)"))
      return test_check(package, tool, name);
  }
  if (!names.empty()) return test_check(package, tool, names[0]);
  // Bun needs no script, but the members of a workspace may have their own.
  if (folder.any_says(folder.own(R"(.*/package\.json)"), R"("test"\s*:)")) return std::nullopt;
  if (tool != "bun" || !folder.any_says(folder.own(R"(.*[._](?:test|spec)\.[jt]sx?)"), "bun:test"))
    return std::nullopt;
  return reporting_test("bun test --reporter=junit --reporter-outfile=.test-reports/bun.xml",
                        "bun.xml");
}

}  // namespace

std::string run_installed(const std::string& tool) {
  if (tool == "npm") return "npx --no-install";
  return tool == "pnpm" ? "pnpm exec" : tool + " run";
}

std::optional<Check> script_check(const ProjectFolder& workspace, const Package& package,
                                  const std::string& tool, const std::string& job) {
  const ProjectFolder folder = workspace.inner(package.folder);
  if (job == "format" || job == "lint") return style_check(package, tool, job);
  if (job == "test") return tests_of(folder, package, tool);
  // Next.js downloads these fonts in every build.
  if (job == "build" &&
      folder.any_says(folder.sources(R"((?:src/)?(?:app/layout|pages/_app)\.\w+)"),
                      "next/font/google"))
    return std::nullopt;
  for (const std::string& name : script_names().at(job)) {
    if (!package.script(name).empty() && !contains(package.script(name), R"(--watch\b|tsc -w\b)"))
      return Check{job, run(tool, name)};
  }
  if (job == "typecheck" &&
      contains(package.script("check"), R"(\b(?:tsc|svelte-check|astro check)\b)") &&
      !writes(package.reach("check")))
    return Check{job, run(tool, "check")};
  return std::nullopt;
}

}  // namespace verigate::runner::detect
