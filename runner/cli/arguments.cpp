#include <unistd.h>

#include <algorithm>

#include <CLI/CLI.hpp>
#include <Poco/String.h>

#include "matrix/suggest.hpp"
#include "receipts/text.hpp"
#include "runner/base/parallel.hpp"
#include "runner/cli/flags.hpp"
#include "runner/cli/help_text.hpp"
#include "runner/cli/reference.hpp"
#include "runner/commands/hooks/hooks.hpp"
#include "runner/isolation/remedies.hpp"
#include "sandbox/warm_up.hpp"

namespace verigate::runner {
namespace {

/// For a processor that would be idle while the matrix is read.
std::future<void> start_warming_up() try {
  return in_background([] {
    receipts::sha256("");
    sandbox::warm_up();
  });
} catch (const std::system_error&) {
  return {};  // The console's thread meets the same refusal, and explains it.
}

Action define_probe(CLI::App& app, Invocation& call) {
  add_backend(app, call);
  add_text(app, "--image", "IMAGE", "Probe a container of this image", call.image);
  app.add_flag("--json", call.json, "Print the claims as JSON");
  return [&](const Environment& env) {
    return print(probe(call.run.sandbox, call.image, call.json, env));
  };
}

Action define_doctor(CLI::App& app, Invocation& call) {
  add_place(app, call.selection);
  add_key(app, call);
  app.add_flag("--json", call.json, "Print the findings as JSON");
  app.add_flag("--apparmor-profile", call.apparmor_profile,
               "Print the profile that allows this program namespaces");
  return [&](const Environment& env) {
    if (call.apparmor_profile) return print({apparmor_profile()});
    return print(doctor(call.selection, call.run.key_file, call.json, env));
  };
}

Action define_setup(CLI::App& app, Invocation& call) {
  add_place(app, call.selection);
  add_trusted_matrix(app, call.selection);
  add_source(app, call.run.source);
  app.add_flag("--force", call.run.force, "Run the steps that are not due too");
  app.add_flag("-y,--yes", call.run.yes, "Approve the commands that need it");
  add_confinement(app, call);
  return [&](const Environment& env) { return setup(call.selection, call.run, env); };
}

Action define_exec(CLI::App& app, Invocation& call) {
  app.footer(kExecExamples);
  add_place(app, call.selection);
  add_text(app, "--as", "CHECK", "Use the settings of this check or set-up step", call.exec.as);
  add_setup(app, call.run);
  add_settings(app, call.selection.overrides);
  add_confinement(app, call);
  return [&](const Environment& env) {
    if (call.exec.argv.empty())
      throw Failure(ExitCode::kRefused, "exec needs a command",
                    "Write it like: verigate exec -- make test");
    return exec_command(call.exec, call.selection, call.run, env);
  };
}

/// Takes the command of `exec` off the line, so that none of its words is read as a flag.
std::vector<std::string> take_command(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (words.front() != "exec" || dashes == words.end()) return {};
  std::vector<std::string> command(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return command;
}

Action define_plan(CLI::App& app, Invocation& call) {
  add_matrix(app, call.selection);
  add_source(app, call.run.source);
  add_cache(app, call.selection);
  add_backend(app, call);
  add_key(app, call);
  app.add_flag("--reuse", call.run.reuse,
               "Changes nothing: the plan is always that of 'run --reuse'");
  app.add_flag("--allow-dirty", call.run.allow_dirty,
               "Changes nothing: uncommitted changes never stop a plan");
  app.add_flag("--json", call.json, "Print the plan as JSON");
  return [&](const Environment& env) { return plan(call.selection, call.run, call.json, env); };
}

void add_run(CLI::App& app, Invocation& call) {
  add_matrix(app, call.selection);
  add_setup(app, call.run);
  app.add_flag("--reuse", call.run.reuse,
               "Do not run again what has passed on the same inputs and conditions");
  add_cache(app, call.selection);
  app.add_flag("--dotenv", call.run.dotenv, "Also write verigate.env, for GitLab");
  app.add_flag("--fail-fast", call.run.fail_fast, "Stop at the first check that fails");
  add_quiet(app, call.run);
  app.add_flag("--allow-dirty", call.run.allow_dirty, "Run even with uncommitted changes");
  add_confinement(app, call);
}

Action define_auto(CLI::App& app, Invocation& call) {
  app.footer(kAutoExamples);
  add_repeatable(app, "--base", "BRANCH",
                 "A branch or commit of the remote that must list the signer; repeatable",
                 [&](const CLI::results_t& names) { call.terms.bases = names; });
  add_text(app, "--max-age", "DURATION", "Run if the signer's run ended longer ago, such as 7d",
           call.terms.max_age);
  add_run(app, call);
  return [&](const Environment& env) {
    return accept_or_run(call.selection, call.run, call.terms, env);
  };
}

Action define_run(CLI::App& app, Invocation& call) {
  app.footer(kRunExamples);
  add_run(app, call);
  app.add_flag("--json", call.json, "Print the run record; progress goes to standard error");
  return [&](const Environment& env) { return run(call.selection, call.run, call.json, env); };
}

Action define_verify(CLI::App& app, Invocation& call) {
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
  app.add_flag("--clean", call.trust.clean, "Accept only a run in a private checkout");
  app.add_flag("--allow-local-ignores", call.trust.allow_local_ignores,
               "Accept a run beside files that only its machine ignored");
  app.add_flag("--allow-unsandboxed", call.trust.allow_unsandboxed,
               "Accept a run that had no sandbox");
  app.add_flag("--json", call.json, "Print the decision as JSON");
  return [&](const Environment& env) {
    return print(verify(call.selection, call.query, call.trust, call.json, env));
  };
}

Action define_attach(CLI::App& app, Invocation& call) {
  app.add_option("receipt", call.query.files, "Receipts (default: .verigate/receipt.json)")
      ->type_name("FILE");
  add_place(app, call.selection);
  add_text(app, "--commit", "REV", "The commit (default: HEAD)", call.query.commit);
  return [&](const Environment& env) { return print(attach(call.selection, call.query, env)); };
}

Action define_sync(CLI::App& app, Invocation& call) {
  add_text(app, "remote", "REMOTE", "Its name or URL (default: the branch's remote, or origin)",
           call.remote);
  add_directory(app, call.selection);
  return [&](const Environment& env) { return print(sync(call.selection, call.remote, env)); };
}

Action define_fingerprint(CLI::App& app, Invocation& call) {
  add_place(app, call.selection);
  add_text(app, "--commit", "REV", "That of this commit instead", call.query.commit);
  return [&](const Environment& env) {
    return print(fingerprint(call.selection, call.query.commit, env));
  };
}

Action define_keygen(CLI::App& app, Invocation& call) {
  app.add_flag("--ed25519", call.ed25519,
               "A private key, whose public half can verify but not sign");
  app.add_flag("--public", call.public_half, "Print the public half of the signing key instead");
  add_key(app, call);
  app.add_flag("--save", call.save_key,
               "Keep it as this user's signing key, unless there is one, and print its public half")
      ->needs("--ed25519")
      ->excludes("--public", "--key-file");
  return [&](const Environment& env) {
    if (call.save_key) return print(save_key(env));
    return print(call.public_half ? public_key(call.run.key_file, env) : keygen(call.ed25519));
  };
}

Action define_classify(CLI::App& app, Invocation& call) {
  add_place(app, call.selection);
  add_text(app, "command", "COMMAND", "A shell line, in quotes", call.command);
  app.add_flag("--list", call.list_rules, "Print every rule instead");
  app.add_flag("--json", call.json, "Print JSON");
  return [&](const Environment& env) {
    if (call.list_rules == call.command.has_value())
      throw Failure(ExitCode::kRefused, "classify takes one command, or --list",
                    "Write it like: verigate classify 'make test'");
    return print(classify(call.selection, call.command, call.json, env));
  };
}

Action define_show(CLI::App& app, Invocation& call) {
  add_value(app, "receipt", "FILE", "The receipt (default: .verigate/receipt.json)",
            [&](const std::string& file) { call.query.files = {file}; });
  add_place(app, call.selection);
  app.add_flag("--json", call.json, "Print the run record");
  return [&](const Environment& env) {
    return print(show(call.selection, call.query, call.json, env));
  };
}

Action define_validate(CLI::App& app, Invocation& call) {
  add_matrix(app, call.selection);
  return [&](const Environment& env) { return print(validate(call.selection, env)); };
}

Action define_init(CLI::App& app, Invocation& call) {
  add_directory(app, call.selection);
  app.add_flag("--setup", call.init_setup,
               "Make it a clean matrix, with the set-up steps that the lockfiles imply");
  return [&](const Environment& env) {
    return print(init(start_folder(call.selection), call.init_setup, env));
  };
}

Action define_fix(CLI::App& app, Invocation& call) {
  app.footer(kFixExamples);
  add_matrix_file(app, call.selection);
  add_only(app, call.selection);
  add_trusted_matrix(app, call.selection);
  add_limits(app, call.selection.overrides);
  app.add_flag("--setup", call.run.setup, "First run the set-up steps that are due");
  app.add_flag("-y,--yes", call.run.yes, "Approve the commands that need it");
  add_quiet(app, call.run);
  add_confinement(app, call);
  app.add_flag("--undo", call.undo, "Take the last fix back")->excludes("--only");
  return [&](const Environment& env) {
    return call.undo ? undo_fix(call.selection, env) : fix(call.selection, call.run, env);
  };
}

CLI::App& add_hook_verb(CLI::App& app, const char* verb, const char* summary, Invocation& call) {
  CLI::App& own = *app.add_subcommand(verb, summary);
  add_value(own, "name", "pre-commit|pre-push", "The hook", [&](const std::string& name) {
    if (std::ranges::count(kGitHooks, name) == 0)
      throw Failure(ExitCode::kRefused, "there is no git hook " + named(name) + " to be had",
                    "Choose pre-commit or pre-push. A coding agent's settings can name 'verigate "
                    "hook stop'.");
    call.hook.name = name;
  })->required();
  return own;
}

Action define_hook(CLI::App& app, Invocation& call) {
  app.require_subcommand(1);
  CLI::App& install =
      add_hook_verb(app, "install", "Install a git hook, keeping the one that is there", call);
  add_matrix_file(install, call.selection);
  install.add_flag("--force", call.force,
                   "Even beside husky, lefthook or pre-commit, or over one for another matrix");
  CLI::App& uninstall = add_hook_verb(app, "uninstall", "Remove that hook again", call);
  add_directory(uninstall, call.selection);
  CLI::App& run =
      add_hook_verb(app, "run", "Do what that hook does; for a program that manages hooks", call);
  run.add_option("arguments", call.hook.arguments, "Those that git gave the hook")
      ->type_name("TEXT");
  add_text(run, "--hooks", "DIR", "First run the hook that was kept in this folder",
           call.hook.folder);
  CLI::App& stop =
      *app.add_subcommand("stop", "For a coding agent: exit 2 unless the present files pass");
  for (CLI::App* verb : {&run, &stop}) {
    add_place(*verb, call.selection);
    add_trusted_matrix(*verb, call.selection);
    add_backend(*verb, call);
    add_key(*verb, call);
  }
  stop.add_flag("--setup", call.run.setup, "First run the set-up steps that are due");
  add_only(stop, call.selection);
  add_only(run, call.selection);
  app.footer(kHookExamples);
  return [&](const Environment& env) {
    if (install) return print(install_hook(call.hook.name, call.selection, call.force, env));
    if (uninstall) return print(uninstall_hook(call.hook.name, call.selection, env));
    return run ? run_hook(call.hook, call.selection, call.run, env)
               : stop_hook(call.selection, call.run, env);
  };
}

std::vector<CommandHelp> describe_commands(const CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    CommandHelp& help =
        commands.emplace_back(CommandHelp{command->get_name(), command->get_description()});
    help.verbs = describe_commands(*command);
    for (const CLI::Option* option : command->get_options()) {
      if (const std::string type = option->get_type_name(); type.find('|') != std::string::npos)
        help.operands = Poco::translate(type, "|", " ");
      for (const std::string& name : option->get_snames())
        help.flags.push_back({"-" + name, option->get_type_name(), option->get_description()});
      for (const std::string& name : option->get_lnames())
        help.flags.push_back({"--" + name, option->get_type_name(), option->get_description()});
    }
  }
  return commands;
}

Action define_completion(CLI::App& app, Invocation& call) {
  app.add_option("kind", call.reference, "What to print")->type_name("bash|zsh|man")->required();
  return [&](const Environment&) {
    return print({render_reference(describe_commands(*app.get_parent()), call.reference)});
  };
}

struct Command {
  const char* name;
  const char* summary;
  Action (*define)(CLI::App&, Invocation&);  ///< Adds its flags.
};

const std::vector<Command> kCommands = {
    {"run", "Run the matrix, and write a signed receipt and a JUnit report", define_run},
    {"verify", "Accept or reject receipts for this workspace and matrix", define_verify},
    {"auto", "Accept a trusted signer's receipt from the notes, or else run the matrix",
     define_auto},
    {"fix", "Run the fixers, and apply their changes if their checks then pass", define_fix},
    {"hook", "Install a git hook, or be a coding agent's stop hook", define_hook},
    {"plan", "Print which checks 'run --reuse' would run or carry, and why", define_plan},
    {"setup", "Pull missing images and run the set-up steps that are due", define_setup},
    {"show", "Print a receipt, without verifying it", define_show},
    {"validate", "Check the matrix without running it", define_validate},
    {"fingerprint", "Print the workspace's fingerprint", define_fingerprint},
    {"attach", "Store receipts in a commit's git notes", define_attach},
    {"sync", "Fetch, merge and push the receipts in git notes", define_sync},
    {"exec", "Run one command in the sandbox: exec [OPTIONS] -- COMMAND...", define_exec},
    {"init", "Write a first matrix for the project here", define_init},
    {"classify", "Print the decision and the rule for a command, without running it",
     define_classify},
    {"probe", "Prove each isolation claim by trying it", define_probe},
    {"doctor", "Explain what this host lacks, and how to fix it", define_doctor},
    {"keygen", "Print a new signing key", define_keygen},
    {"completion", "Print a shell's completion script, or the manual page", define_completion}};

void refuse_unknown_command(const std::vector<std::string>& words) {
  std::vector<std::string_view> commands(kCommands.size());
  std::ranges::transform(kCommands, commands.begin(), &Command::name);
  if (words.empty())
    throw Failure(ExitCode::kRefused, "no command was given",
                  "Try 'verigate run', or see 'verigate --help'.");
  if (words[0].starts_with('-') || std::ranges::count(commands, words[0]) > 0) return;
  throw Failure(ExitCode::kRefused, "unknown command " + named(words[0]),
                matrix::suggest(words[0], commands));
}

}  // namespace

int carry_out(std::vector<std::string> words, const Environment& env) {
  Invocation call;
  std::map<std::string, Action> actions;
  CLI::App app("Runs a repository's checks in a sandbox with no network, and signs what passed.",
               "verigate");
  app.set_version_flag("--version", "verigate " VERIGATE_VERSION);
  app.require_subcommand(1);
  for (const auto& [name, summary, define] : kCommands)
    actions[name] = define(*app.add_subcommand(name, summary), call);
  app.footer(kOverview);  // Set last, or the commands would inherit it.

  refuse_unknown_command(words);
  call.exec.argv = take_command(words);
  std::ranges::reverse(words);  // CLI11 takes them from the back.
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    return print({app.help()});
  } catch (const CLI::CallForVersion& request) {
    return print({std::string(request.what()) + "\n"});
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
  const bool starts_sandbox = app.got_subcommand("run") || app.got_subcommand("exec");
  [[maybe_unused]] const auto warm = starts_sandbox ? start_warming_up() : std::future<void>();
  // That of an agent must answer for every fault in its own way.
  if (!*app.get_subcommand("hook")->get_subcommand("stop"))
    settle_fix(call.selection, env,
               [&](const std::string& text) { Console(STDERR_FILENO, env).warn(text); });
  return actions.at(app.get_subcommands().at(0)->get_name())(env);
}

}  // namespace verigate::runner
