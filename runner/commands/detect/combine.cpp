#include "runner/commands/detect/combine.hpp"

#include <algorithm>
#include <map>

#include <Poco/String.h>
#include <re2/re2.h>

#include "matrix/matrix.hpp"
#include "receipts/text.hpp"
#include "runner/commands/detect/common.hpp"

namespace verigate::runner::detect {
namespace {

/// The last name of a path, as the start of a check's name.
std::string name_part(const std::string& path) {
  static const RE2 kUnfit("^[^A-Za-z0-9]+|[^A-Za-z0-9_-]", RE2::Latin1);
  std::string text = fs::path(plain_path(path)).filename();
  RE2::GlobalReplace(&text, kUnfit, "");
  return text.empty() ? "" : Poco::toLower(text.substr(0, 20)) + "-";
}

template <typename Named>
std::string unused_name(const std::string& name, const std::vector<Named>& taken) {
  std::string unused = name;
  for (int number = 2; std::ranges::count(taken, unused, &Named::name) > 0; ++number)
    unused = name + std::to_string(number);
  return unused;
}

Step step_below(const std::string& folder, Step step) {
  constexpr const char* kInEveryModule =
      R"(package\.json|node_modules|pom\.xml|Cargo\.toml|mix\.exs|obj|\*.*|gradle-wrapper.*)";
  if (folder.empty()) return step;
  step.cwd = folder;
  for (Words* patterns : {&step.inputs, &step.outputs}) {
    for (std::string& pattern : *patterns) {
      if (matches(pattern, kInEveryModule)) pattern.insert(0, "**/");
      pattern.replace(0, pattern.starts_with('/') ? 1 : 0, folder);
    }
  }
  return step;
}

/// Gives up style checks before builds and tests, and later projects before earlier ones.
std::size_t drop_extra_checks(std::vector<Part>& parts) {
  std::size_t count = 0;
  for (const Part& part : parts) count += part.proposal.checks.size();
  const std::size_t extra = count - std::min(count, matrix::kMaxChecks);
  for (const bool spares_tests : {true, false}) {
    for (std::size_t i = parts.size(); i-- > 0;) {
      std::vector<Check>& checks = parts[i].proposal.checks;
      for (std::size_t j = checks.size(); j-- > 0 && count > matrix::kMaxChecks;) {
        if (spares_tests && matches(checks[j].name, "build|test")) continue;
        checks.erase(checks.begin() + static_cast<std::ptrdiff_t>(j));
        --count;
      }
    }
  }
  std::erase_if(parts, [](const Part& part) { return part.proposal.checks.empty(); });
  return extra;
}

/// `names` holds what each job is called, so far in this folder.
void add_checks(const Part& part, const std::string& kind,
                std::map<std::string, std::string>& names, Proposal& all) {
  for (Check check : part.proposal.checks) {
    const std::string job = check.name;
    // Tests in another language run what the native build has made.
    if (job == "test" && check.needs.empty() && names.contains("native")) check.needs = "native";
    if (!check.needs.empty()) check.needs = names[check.needs];
    check.cwd.insert(0, part.folder);
    check.name = unused_name(receipts::join({name_part(check.cwd), kind, job}, ""), all.checks);
    if (check.junit.find(kReports) != std::string::npos) append(all.ignore, {kReports});
    if (!check.junit.empty()) check.junit.insert(0, check.cwd);
    names[job] = check.name;
    if (job == "build" && matches(part.proposal.kinds[0], "CMake|Meson|Autotools|Make"))
      names["native"] = check.name;
    all.checks.push_back(std::move(check));
  }
}

void add_installers(const Part& part, bool with_setup, Proposal& all) {
  const Proposal& own = part.proposal;
  if (with_setup && !own.steps.empty() && all.steps.size() < matrix::kMaxSteps) {
    Step step = step_below(part.folder, own.steps.front());
    step.name = unused_name(name_part(part.folder) + step.name, all.steps);
    all.steps.push_back(std::move(step));
    return;
  }
  if (with_setup && !own.steps.empty())
    append(all.notes,
           {"A matrix holds 8 set-up steps, so the others are commands for you to run."});
  for (const std::string& pattern : own.dependencies)
    append(all.dependencies, {moved_below(part.folder, pattern)});
  for (const std::string& command : own.prepare)
    all.prepare.push_back(part.folder.empty() ? command : in_folder(part.folder, command));
}

bool git_ignores(const ProjectFolder& folder, const std::string& pattern) {
  const std::string path = pattern.substr(pattern.starts_with('/') ? 1 : 0);
  return folder.git_ignores(path.ends_with('/') ? path + "any" : path);
}

}  // namespace

Proposal combined(const ProjectFolder& top, std::vector<Part> parts, bool with_setup) {
  Proposal all;
  if (const std::size_t extra = drop_extra_checks(parts); extra > 0)
    all.notes.push_back("A matrix holds 16 checks, so " + std::to_string(extra) +
                        " more were left out.");
  std::map<std::string, std::map<std::string, std::string>> names;
  for (const Part& part : parts) {
    const Proposal& own = part.proposal;
    const bool shares_folder = std::ranges::count(parts, part.folder, &Part::folder) > 1;
    add_checks(part, shares_folder ? name_part(own.kinds[0]) : "", names[part.folder], all);
    add_installers(part, with_setup, all);
    append(all.kinds, own.kinds);
    append(all.readable, own.readable);
    append(all.notes, own.notes);
    if (part.folder.empty()) append(all.pragmas, own.pragmas);
    // The matrix's patterns outrank git's, and would undo the exceptions that those make.
    for (const std::string& pattern : own.ignore) {
      if (!git_ignores(top.inner(part.folder), pattern))
        append(all.ignore, {moved_below(part.folder, pattern)});
    }
  }
  return all;
}

}  // namespace verigate::runner::detect
