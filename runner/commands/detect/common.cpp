#include "runner/commands/detect/common.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "receipts/text.hpp"

namespace verigate::runner::detect {
namespace {

bool is_in_repository(const ProjectFolder& folder) {
  std::error_code absent;
  for (fs::path path = fs::absolute(folder.path(), absent); path.has_relative_path();
       path = path.parent_path()) {
    if (fs::exists(path / ".git", absent)) return true;
  }
  return false;
}

/// The outermost folders that hold none of the project's own code.
Words foreign_folders(const ProjectFolder& folder) {
  Words found;
  for (const std::string& path :
       folder.sources(receipts::join({"(?:.*/)?(?:", kVendored, "|", kTestData, ")/"}, ""))) {
    if (found.empty() || !path.starts_with(found.back())) found.push_back(path);
  }
  append(found, folder.repositories());
  return found;
}

}  // namespace

void append(Words& list, const Words& more) {
  for (const std::string& item : more) {
    if (!holds(list, item)) list.push_back(item);
  }
}

bool holds(const Words& list, const std::string& item) {
  return std::ranges::count(list, item) > 0;
}

std::string line_of(Words words) {
  std::erase(words, "");
  return receipts::join(words, " ");
}

std::string moved_below(const std::string& folder, const std::string& pattern) {
  return folder.empty() || !pattern.starts_with('/') ? pattern : "/" + folder + pattern.substr(1);
}

std::string in_folder(const std::string& folder, const std::string& command) {
  return receipts::join({"(cd ", receipts::shell_word(plain_path(folder)), " && ", command, ")"},
                        "");
}

bool has_check(const Proposal& proposal, const std::string& name) {
  return std::ranges::count(proposal.checks, name, &Check::name) > 0;
}

Check reporting_test(const std::string& command, const std::string& report) {
  // The folder hides itself from git too: a report that got committed would change in every run.
  return {.name = "test",
          .command = "mkdir -p .test-reports && echo '*' > .test-reports/.gitignore && " + command,
          .junit = kReports + report};
}

std::string automation(const ProjectFolder& folder) {
  static const RE2 kComment(R"((?m)^\s*#.*)", RE2::Latin1);
  std::string text;
  const auto add = [&](const ProjectFolder& place) {
    Words files = place.names(
        "", R"((?:GNUm|M|m)akefile|[Jj]ustfile|Taskfile\.ya?ml|tox\.ini|noxfile\.py|Jenkinsfile|)"
            R"(\.?(?:pre-commit-config|gitlab-ci|travis|lefthook|golangci)\.(?:ya?ml|toml))");
    for (const char* inner : {".github/workflows/", ".circleci/"})
      append(files, place.names(inner, R"(.*\.ya?ml)"));
    for (const char* inner : {"scripts/", "script/", "ci/"})
      append(files, place.names(inner, R"((?:lint|check|format|fmt)[\w.-]*)"));
    for (const std::string& file : files) text.append(place.text(file)).append("\n");
  };
  add(folder);
  if (!folder.below().empty()) add(folder.top());
  RE2::GlobalReplace(&text, kComment, "");
  return text;
}

bool is_installed(const std::string& program, const Options& options) {
  return sandbox::find_program(program, options.env, "").has_value();
}

void add_if(bool is_there, const std::string& program, Check check, Proposal& proposal) {
  if (is_there) {
    proposal.checks.push_back(std::move(check));
  } else {
    append(proposal.notes,
           {"The project uses " + program + ", which is not installed, so no check runs it."});
  }
}

std::string for_own_files(const ProjectFolder& folder, const Words& endings, const Words& ignored) {
  // Unlike ls-files, grep leaves out what was deleted but is still in the index.
  Words words = {"git grep -lz",
                 is_in_repository(folder) ? "--untracked" : "--no-index --exclude-standard",
                 "-e '' --"};
  for (const std::string& ending : endings) {
    if (!folder.own(R"(.*\.)" + ending).empty()) words.push_back("'*." + ending + "'");
  }
  Words left_out = foreign_folders(folder);
  for (const std::string& output : ignored) {
    if (matches(output, "/.*/") && !folder.git_ignores(output.substr(1)))
      left_out.push_back(output.substr(1));
  }
  for (const std::string& path : left_out) words.push_back(receipts::shell_word(":!" + path));
  return line_of(words) + " | xargs -0";
}

Words in_each_module(const ProjectFolder& folder, const std::string& marker, const Words& outputs) {
  Words patterns;
  for (const std::string& module : folder.folders_with(marker)) {
    if (contains(module, "(?:^|/)(?:src/(?:main|test)|target|build)/")) continue;
    for (const std::string& output : outputs) {
      const std::string path = module + output + "/";
      if (folder.inner(path).sources(marker).empty()) patterns.push_back("/" + path);
    }
  }
  return patterns;
}

std::string build_folder(const ProjectFolder& folder, const std::string& usual,
                         const std::string& sign) {
  const bool is_taken = !folder.names(usual + "/", ".*").empty() && !folder.has(usual + "/" + sign);
  return is_taken ? usual + "-verigate" : usual;
}

void add_mentioned(const ProjectFolder& folder, const std::string& mention, Words& inputs) {
  constexpr std::size_t kMostInputs = 64;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (const std::string& words : captures(folder.text(inputs[i]), mention)) {
      for (const std::string& word : captures(words, R"(([\w./-]*\w\.\w+|^[\w./-]*\w/?$))")) {
        const std::string path = (fs::path(inputs[i]).parent_path() / word).lexically_normal();
        if (!contains(path, R"(^(?:\.\.|/|node_modules/))") && folder.has(path) &&
            inputs.size() < kMostInputs)
          append(inputs, {path});
      }
    }
  }
}

bool is_committed(const ProjectFolder& folder, const std::string& name) {
  return folder.has(name) && !folder.git_ignores(name);
}

void add_lockfile(const ProjectFolder& folder, const std::string& name, Proposal& proposal) {
  Step& step = proposal.steps.back();
  if (is_committed(folder, name)) {
    step.inputs.push_back(name);
    return;
  }
  step.outputs.push_back(name);
  proposal.ignore.push_back("/" + name);
  proposal.dependencies.push_back("/" + name);
}

}  // namespace verigate::runner::detect
