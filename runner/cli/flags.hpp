// The flags that several commands share. Only arguments.cpp includes this, since CLI11 is slow to
// compile.

#pragma once

#include <algorithm>

#include <CLI/CLI.hpp>
#include <Poco/String.h>

#include "matrix/suggest.hpp"
#include "receipts/text.hpp"
#include "runner/cli/cli.hpp"
#include "runner/commands/hooks/hooks.hpp"
#include "runner/commands/sign_off.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {

/// What the flags of any command set.
struct Invocation {
  Selection selection;
  RunOptions run;
  ExecRequest exec;
  HookCall hook;
  bool undo = false;
  bool force = false;
  ReceiptQuery query;
  Trust trust;
  std::optional<std::string> command;  ///< To classify.
  std::string reference;               ///< Which completion script, or the manual page.
  bool list_rules = false;
  bool init_setup = false;
  bool ed25519 = false;
  bool public_half = false;
  bool save_key = false;
  std::optional<std::string> remote;
  SignOffTerms terms;
  std::optional<std::string> image;
  bool apparmor_profile = false;
  bool json = false;
};

/// Carries out a command once its flags are parsed, and gives the exit status.
using Action = std::function<int(const Environment&)>;

template <typename Take>
CLI::Option* add_value(CLI::App& app, const std::string& names, const std::string& type,
                       const std::string& help, const Take& take) {
  return app.add_option_function<std::string>(names, take, help)->type_name(type);
}

template <typename Target>
void add_text(CLI::App& app, const std::string& names, const std::string& type,
              const std::string& help, Target& target) {
  add_value(app, names, type, help, [&target](const std::string& text) { target = text; });
}

/// Takes the words raw: CLI11's own lists would split a command such as '[ -f a,b ]'.
inline CLI::Option* add_repeatable(CLI::App& app, const std::string& names, const std::string& type,
                                   const std::string& help,
                                   const std::function<void(const CLI::results_t&)>& take) {
  const auto callback = [take](const CLI::results_t& words) {
    take(words);
    return true;
  };
  return app.add_option(names, callback, help)
      ->type_name(type)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

inline void add_directory(CLI::App& app, Selection& selection) {
  add_text(app, "-C", "DIR", "Act as if started in DIR", selection.directory);
}

inline void add_matrix_file(CLI::App& app, Selection& selection) {
  add_directory(app, selection);
  add_text(app, "-f,--file", "FILE", "The matrix (default: the nearest verigate.yml)",
           selection.file);
}

inline void add_trusted_matrix(CLI::App& app, Selection& selection) {
  add_text(app, "--matrix-from", "REV", "Take the matrix from this trusted commit",
           selection.matrix_from);
}

inline void add_only(CLI::App& app, Selection& selection) {
  add_repeatable(app, "--only", "A,B", "Only the checks with these names",
                 [&](const CLI::results_t& lists) {
                   selection.only =
                       os::split(Poco::translate(receipts::join(lists, ","), " \t\n", ",,,"), ',');
                   if (selection.only.empty())
                     throw CLI::ValidationError("--only needs the name of a check");
                 });
}

inline void add_place(CLI::App& app, Selection& selection) {
  add_matrix_file(app, selection);
  add_text(app, "--out", "DIR", "The output folder (default: .verigate)", selection.out);
}

inline void add_limits(CLI::App& app, matrix::Overrides& overrides) {
  add_text(app, "--timeout", "DURATION", "Every check's time limit, such as 90s or 10m",
           overrides.timeout);
  add_text(app, "--profile", "NAME", "ci (no network), filtered or development", overrides.profile);
}

inline void add_settings(CLI::App& app, matrix::Overrides& overrides) {
  add_limits(app, overrides);
  add_text(app, "--workspace", "MODE", "in-place, isolated or read-only", overrides.workspace);
}

inline void add_matrix(CLI::App& app, Selection& selection) {
  add_place(app, selection);
  matrix::Overrides& overrides = selection.overrides;
  add_repeatable(app, "--check", "NAME COMMAND", "A check, in place of the file's; repeatable",
                 [&](const CLI::results_t& words) {
                   if (words.size() % 2 != 0)
                     throw CLI::ValidationError("--check needs a name and a command");
                   for (std::size_t i = 0; i < words.size(); i += 2)
                     overrides.checks.emplace_back(words[i], words[i + 1]);
                 })
      ->type_size(2);
  add_text(app, "--test-command", "COMMAND", "The same as --check tests COMMAND",
           overrides.test_command);
  add_only(app, selection);
  add_text(app, "--shard", "I/N", "Only the I-th of N parts of the matrix", selection.shard);
  add_trusted_matrix(app, selection);
  app.add_flag("--allow-zero-tests", overrides.allow_zero_tests, "Pass checks that run no tests");
  add_settings(app, overrides);
}

inline void add_backend(CLI::App& app, Invocation& call) {
  std::vector<std::string_view> names = {kAutoSandbox};
  std::string help = "auto, ";
  for (const sandbox::BackendKind& kind : sandbox::backends()) {
    names.push_back(kind.name);
    if (kind.name != sandbox::kNoSandbox) help.append(kind.name).append(", ");
  }
  add_value(app, "--sandbox", "NAME", help + "or none for no isolation",
            [&call, names](const std::string& name) {
              if (std::ranges::count(names, name) == 0)
                throw matrix::MatrixError({"--sandbox"},
                                          "unknown sandbox " + matrix::in_quotes(name),
                                          matrix::suggest(name, names));
              call.run.sandbox = name;
            });
}

inline void add_key(CLI::App& app, Invocation& call) {
  add_text(app, "--key-file", "FILE",
           "The signing key (default: $VERIGATE_KEY, else this machine's)", call.run.key_file);
}

inline void add_confinement(CLI::App& app, Invocation& call) {
  add_backend(app, call);
  add_key(app, call);
  app.add_flag("-v,--verbose", call.run.verbose, "List the variables that are not passed");
}

inline void add_source(CLI::App& app, SourceChoice& source) {
  app.add_flag("--clean", source.clean,
               "Work in a private checkout of the covered files as they are now");
  add_text(app, "--commit", "REV", "Work in a private checkout of this commit", source.commit);
  add_text(app, "--merge", "BASE", "Work in a private checkout of the merge into BASE",
           source.merge);
  app.add_flag("--staged", source.staged, "Work in a private checkout of the index")
      ->excludes("--commit", "--merge");
}

inline void add_setup(CLI::App& app, RunOptions& options) {
  add_source(app, options.source);
  app.add_flag("--setup", options.setup, "First run the set-up steps that are due");
  app.add_flag("-y,--yes", options.yes, "Approve the commands that need it");
}

inline void add_cache(CLI::App& app, Selection& selection) {
  add_text(app, "--cache", "DIR", "Keep passes in DIR, which a CI cache can move between machines",
           selection.cache);
}

inline void add_quiet(CLI::App& app, RunOptions& options) {
  app.add_flag("-q,--quiet", options.quiet,
               "Print only the end of each failing check's output, and the verdict");
}

}  // namespace verigate::runner
