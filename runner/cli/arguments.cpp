#include "runner/cli/arguments.hpp"

#include <algorithm>

#include <CLI/CLI.hpp>
#include <Poco/String.h>

#include "matrix/suggest.hpp"
#include "receipts/text.hpp"
#include "runner/base/version.hpp"
#include "runner/cli/reference.hpp"
#include "sandbox/os/split.hpp"

namespace verigate::runner {
namespace {

constexpr const char* kOverview = R"(Examples:
  verigate init                              write a first verigate.yml
  verigate run                               run the checks in verigate.yml
  verigate run --test-command 'make test'    run one check, with no file
  verigate verify                            accept or reject the last receipt

Exit status:
  0 passed or accepted   1 failed or rejected   2 refused before any check ran
  3 workspace changed    4 no isolation         5 the gate failed   128+N signal N)";

constexpr const char* kRunExamples = R"(Examples:
  verigate run --only lint,unit --fail-fast
  verigate run --check lint 'ruff check .' --check unit 'pytest -q'
  verigate run --allow-dirty --workspace isolated
  verigate run --key-file ~/ci.key --json > run.json)";

constexpr const char* kVerifyExamples = R"(Give it the same matrix flags as the run had.

Examples:
  verigate verify
  verigate verify --key-file ~/ci.key lint/receipt.json unit/receipt.json)";

constexpr const char* kExecExamples = R"(Examples:
  verigate exec -- make test
  verigate exec --as unit -- bash      a shell with the settings of the check 'unit')";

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
CLI::Option* add_repeatable(CLI::App& app, const std::string& names, const std::string& type,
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

void add_place(CLI::App& app, Selection& selection) {
  add_text(app, "-C", "DIR", "Act as if started in DIR", selection.directory);
  add_text(app, "-f,--file", "FILE", "The matrix (default: the nearest verigate.yml)",
           selection.file);
  add_text(app, "--out", "DIR", "The output folder (default: .verigate)", selection.out);
}

void add_settings(CLI::App& app, matrix::Overrides& overrides) {
  add_text(app, "--timeout", "DURATION", "Every check's time limit, such as 90s or 10m",
           overrides.timeout);
  add_text(app, "--profile", "NAME", "ci (no network), filtered or development", overrides.profile);
  add_text(app, "--workspace", "MODE", "in-place, isolated or read-only", overrides.workspace);
}

void add_matrix(CLI::App& app, Selection& selection) {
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
  add_repeatable(app, "--only", "A,B", "Only the checks with these names",
                 [&](const CLI::results_t& lists) {
                   selection.only =
                       os::split(Poco::translate(receipts::join(lists, ","), " \t\n", ",,,"), ',');
                   if (selection.only.empty())
                     throw CLI::ValidationError("--only needs the name of a check");
                 });
  add_text(app, "--shard", "I/N", "Only the I-th of N parts of the matrix", selection.shard);
  add_text(app, "--matrix-from", "REV", "Take the matrix from this trusted commit",
           selection.matrix_from);
  app.add_flag("--allow-zero-tests", overrides.allow_zero_tests, "Pass checks that run no tests");
  add_settings(app, overrides);
}

void add_backend(CLI::App& app, Invocation& call) {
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

void add_key(CLI::App& app, Invocation& call) {
  add_text(app, "--key-file", "FILE",
           "The signing key (default: $VERIGATE_KEY, else this machine's)", call.run.key_file);
}

void add_probe(CLI::App& app, Invocation& call) {
  add_backend(app, call);
  app.add_flag("--json", call.json, "Print the claims as JSON");
}

void add_doctor(CLI::App& app, Invocation& call) {
  add_place(app, call.selection);
  add_key(app, call);
  app.add_flag("--json", call.json, "Print the findings as JSON");
  app.add_flag("--apparmor-profile", call.apparmor_profile,
               "Print the profile that allows this program namespaces");
}

void add_confinement(CLI::App& app, Invocation& call) {
  add_backend(app, call);
  add_key(app, call);
  app.add_flag("-v,--verbose", call.run.verbose, "List the variables that are not passed");
}

void add_exec(CLI::App& app, Invocation& call) {
  app.footer(kExecExamples);
  add_place(app, call.selection);
  add_text(app, "--as", "CHECK", "Use this check's settings", call.exec.as);
  add_settings(app, call.selection.overrides);
  add_confinement(app, call);
}

/// Takes the command of `exec` off the line, so that none of its words is read as a flag.
std::vector<std::string> take_command(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (words.front() != "exec" || dashes == words.end()) return {};
  std::vector<std::string> command(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return command;
}

void add_run(CLI::App& app, Invocation& call) {
  app.footer(kRunExamples);
  add_matrix(app, call.selection);
  app.add_flag("-y,--yes", call.run.yes, "Approve the commands that need it");
  app.add_flag("--reuse", call.run.reuse,
               "Restore an earlier pass under the same conditions, if there is one");
  app.add_flag("--dotenv", call.run.dotenv, "Also write verigate.env, for GitLab");
  app.add_flag("--fail-fast", call.run.fail_fast, "Stop at the first check that fails");
  app.add_flag("--allow-dirty", call.run.allow_dirty, "Run even with uncommitted changes");
  add_confinement(app, call);
  app.add_flag("--json", call.json, "Print the run record; progress goes to standard error");
}

void add_verify(CLI::App& app, Invocation& call) {
  app.footer(kVerifyExamples);
  app.add_option("receipt", call.query.files, "Receipts (default: .verigate/receipt.json)")
      ->type_name("FILE");
  add_matrix(app, call.selection);
  add_repeatable(app, "--key-file", "FILE", "A key to accept; repeatable",
                 [&](const CLI::results_t& files) {
                   call.trust.key_files.assign(files.begin(), files.end());
                 });
  add_repeatable(app, "--public-key", "FILE", "An Ed25519 public key to accept; repeatable",
                 [&](const CLI::results_t& files) {
                   call.trust.public_keys.assign(files.begin(), files.end());
                 });
  add_text(app, "--commit", "REV", "Verify this commit and its matrix, with no checkout",
           call.query.commit);
  app.add_flag("--notes", call.query.notes, "Take the receipts from the commit's notes");
  add_text(app, "--max-age", "DURATION", "Reject a run that ended longer ago, such as 7d",
           call.trust.max_age);
  app.add_flag("--allow-local-ignores", call.trust.allow_local_ignores,
               "Accept a run beside files that only its machine ignored");
  app.add_flag("--allow-unsandboxed", call.trust.allow_unsandboxed,
               "Accept a run that had no sandbox");
  app.add_flag("--json", call.json, "Print the decision as JSON");
}

void add_attach(CLI::App& app, Invocation& call) {
  app.add_option("receipt", call.query.files, "Receipts (default: .verigate/receipt.json)")
      ->type_name("FILE");
  add_place(app, call.selection);
  add_text(app, "--commit", "REV", "The commit (default: HEAD)", call.query.commit);
}

void add_fingerprint(CLI::App& app, Invocation& call) {
  add_place(app, call.selection);
  add_text(app, "--commit", "REV", "That of this commit instead", call.query.commit);
}

void add_keygen(CLI::App& app, Invocation& call) {
  app.add_flag("--ed25519", call.ed25519,
               "A private key, whose public half can verify but not sign");
  app.add_flag("--public", call.public_half, "Print the public half of the signing key instead");
  add_key(app, call);
}

void add_classify(CLI::App& app, Invocation& call) {
  add_place(app, call.selection);
  add_text(app, "command", "COMMAND", "A shell line, in quotes", call.command);
  app.add_flag("--list", call.list_rules, "Print every rule instead");
  app.add_flag("--json", call.json, "Print JSON");
}

void add_show(CLI::App& app, Invocation& call) {
  add_value(app, "receipt", "FILE", "The receipt (default: .verigate/receipt.json)",
            [&](const std::string& file) { call.query.files = {file}; });
  add_place(app, call.selection);
  app.add_flag("--json", call.json, "Print the run record");
}

std::vector<CommandHelp> describe_commands(const CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandHelp& help =
        commands.emplace_back(CommandHelp{command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_snames())
        help.flags.push_back({"-" + name, option->get_type_name(), option->get_description()});
      for (const std::string& name : option->get_lnames())
        help.flags.push_back({"--" + name, option->get_type_name(), option->get_description()});
    }
  }
  return commands;
}

void refuse_unknown_command(const CLI::App& app, const std::vector<std::string>& words) {
  std::vector<std::string_view> commands;
  for (const CLI::App* command : app.get_subcommands({}))
    commands.emplace_back(command->get_name());
  if (words.empty())
    throw Failure(ExitCode::kRefused, "no command was given",
                  "Try 'verigate run', or see 'verigate --help'.");
  if (words[0].starts_with('-') || std::ranges::count(commands, words[0]) > 0) return;
  throw Failure(ExitCode::kRefused, "unknown command " + named(words[0]),
                matrix::suggest(words[0], commands));
}

}  // namespace

Invocation parse_arguments(std::vector<std::string> words) {
  Invocation call;
  CLI::App app("Runs a repository's checks in a sandbox with no network, and signs what passed.",
               "verigate");
  app.set_version_flag("--version", "verigate " + std::string(version()));
  app.require_subcommand(1);
  const auto command = [&](Verb verb, const char* name, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&call, verb] { call.verb = verb; });
  };
  add_run(
      command(Verb::kRun, "run", "Run the matrix, and write a signed receipt and a JUnit report"),
      call);
  add_verify(
      command(Verb::kVerify, "verify", "Accept or reject receipts for this workspace and matrix"),
      call);
  add_show(command(Verb::kShow, "show", "Print a receipt, without verifying it"), call);
  add_matrix(command(Verb::kValidate, "validate", "Check the matrix without running it"),
             call.selection);
  add_fingerprint(command(Verb::kFingerprint, "fingerprint", "Print the workspace's fingerprint"),
                  call);
  add_attach(command(Verb::kAttach, "attach", "Store receipts in a commit's git notes"), call);
  add_exec(
      command(Verb::kExec, "exec", "Run one command in the sandbox: exec [OPTIONS] -- COMMAND..."),
      call);
  add_text(command(Verb::kInit, "init", "Write a first matrix for the project here"), "-C", "DIR",
           "Act as if started in DIR", call.selection.directory);
  add_classify(command(Verb::kClassify, "classify",
                       "Print the decision and the rule for a command, without running it"),
               call);
  add_probe(command(Verb::kProbe, "probe", "Prove each isolation claim by trying it"), call);
  add_doctor(command(Verb::kDoctor, "doctor", "Explain what this host lacks, and how to fix it"),
             call);
  add_keygen(command(Verb::kKeygen, "keygen", "Print a new signing key"), call);
  add_value(
      command(Verb::kPrint, "completion", "Print a shell's completion script, or the manual page"),
      "kind", "bash|zsh|man", "What to print",
      [&](const std::string& kind) { call.text = render_reference(describe_commands(app), kind); })
      ->required();
  app.footer(kOverview);  // Set last, or the commands would inherit it.

  refuse_unknown_command(app, words);
  call.exec.argv = take_command(words);
  std::ranges::reverse(words);  // CLI11 takes them from the back.
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::CallForVersion& request) {
    return {.text = std::string(request.what()) + "\n"};
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw Failure(
        ExitCode::kRefused, receipts::one_line(error.what()),
        "See 'verigate " + (chosen.empty() ? "" : chosen[0]->get_name() + " ") + "--help'.");
  }
  if (call.run.key_file) call.run.key_file = call.selection.resolve(*call.run.key_file);
  for (auto* paths : {&call.query.files, &call.trust.key_files, &call.trust.public_keys}) {
    for (fs::path& path : *paths) path = call.selection.resolve(path);
  }
  if (call.verb == Verb::kClassify && call.list_rules == call.command.has_value())
    throw Failure(ExitCode::kRefused, "classify takes one command, or --list",
                  "Write it like: verigate classify 'make test'");
  if (call.verb == Verb::kExec && call.exec.argv.empty())
    throw Failure(ExitCode::kRefused, "exec needs a command",
                  "Write it like: verigate exec -- make test");
  return call;
}

}  // namespace verigate::runner
