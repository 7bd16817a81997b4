#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/clean/patterns.hpp"
#include "runner/commands/fixing.hpp"
#include "runner/commands/hooks/hooks.hpp"
#include "runner/commands/hooks/managers.hpp"
#include "runner/commands/hooks/signing.hpp"
#include "runner/workspace/ignored.hpp"
#include "sandbox/os/paths.hpp"

namespace verigate::runner {
namespace {

using receipts::join;
using receipts::shell_word;

std::string opening_for(const std::string& name) {
  return join({"#!/bin/sh\n# Written by 'verigate hook install'. 'verigate hook uninstall ", name,
               "' removes it.\n"},
              "");
}

/// Where git looks for one hook, and what is there.
struct HookPlace {
  HookPlace(const std::string& name, const Selection& selection, const Environment& env);

  [[nodiscard]] fs::path kept() const { return fs::path(file).replace_extension(kKeptSuffix); }
  [[nodiscard]] bool is_in_worktree() const {
    return os::is_within(file, repository.root) && !os::is_within(file, repository.common_dir);
  }

  git::Location repository;
  fs::path file;
  std::optional<std::string> script;  ///< Empty if nothing is there.
};

/// Of a symlink, its target's. One that cannot be read counts as empty text.
std::optional<std::string> text_of(const fs::path& file) {
  constexpr std::size_t kMostBytes = std::size_t{64} << 20U;
  if (!status_at(AT_FDCWD, file)) return std::nullopt;
  try {
    return read_named_file(file, kMostBytes);
  } catch (const std::system_error&) {
    return "";
  }
}

HookPlace::HookPlace(const std::string& name, const Selection& selection, const Environment& env) {
  const auto found = git::discover(start_folder(selection), env);
  if (!found)
    throw Failure(ExitCode::kRefused, "there is no git repository with a worktree here",
                  "Name one with -C.");
  repository = *found;
  const fs::path folder =
      git::settings_of(*git::open_objects(repository, env), repository, env).hooks_path;
  file = fs::weakly_canonical(folder) / name;
  // `pre-commit install` moves the hook that it finds there, and still runs it.
  const fs::path moved = fs::path(file).replace_extension(".legacy");
  if (text_of(moved).value_or("").starts_with(opening_for(name))) file = moved;
  script = text_of(file);
}

/// The flags that lead from the top of any worktree, where git starts hooks, to the matrix.
std::string flags_for(const Selection& selection, const Site& site) {
  const Workspace& workspace = site.workspace;
  std::string flags;
  if (!workspace.matrix_folder.empty())
    flags += " -C " + shell_word("./" + without_slash(workspace.matrix_folder));
  if (selection.file) flags += " -f " + shell_word(selection.file->native());
  return flags;
}

/// `fallback` is a shell word, for git clients that start with another PATH.
std::string script_for(const std::string& name, const std::string& flags,
                       const std::string& fallback) {
  return join({opening_for(name), "program=verigate\ncommand -v verigate > /dev/null || program=",
               fallback, "\nif ! command -v \"$program\" > /dev/null; then\n",
               "  echo \"verigate is not on PATH. Install it, or remove $0.\" >&2\n  exit 1\nfi\n",
               "exec \"$program\" hook run ", name, flags, " --hooks \"${0%/*}\" -- \"$@\"\n"},
              "");
}

/// The flags in a script that is ours, with nothing of the user's added.
std::optional<std::string> flags_in(const std::string& name, const std::string& script) {
  static const RE2 kParts(R"((?s)\|\| program=([^\n]*)\n.* hook run \S+([^\n]*) --hooks )",
                          RE2::Latin1);
  std::string fallback;
  std::string flags;
  if (RE2::PartialMatch(script, kParts, &fallback, &flags) &&
      script == script_for(name, flags, fallback))
    return flags;
  return std::nullopt;
}

/// Another hook that is a symlink to this one would run ours in its place.
void refuse_if_linked_to(const HookPlace& place) {
  const fs::path folder = place.file.parent_path();
  for (const os::FolderEntry& entry : os::some_entries(folder)) {
    const auto resolved =
        folder / entry.name == place.file ? std::nullopt : os::follow(folder / entry.name);
    const auto is_it = [&](const auto& link) { return link.first == place.file; };
    if (resolved && (resolved->path == place.file || std::ranges::any_of(resolved->links, is_it)))
      throw Failure(ExitCode::kRefused,
                    named(entry.name) + " is a symlink to " + named(for_display(place.file)),
                    "Give that script a name of its own, link every hook to that, and run again.");
  }
}

void move_hook(const fs::path& from, const fs::path& to) {
  os::check(rename(from.c_str(), to.c_str()), "rename", from.native());
}

/// A hook checks a clean checkout, which a matrix that was made for the worktree may not expect.
std::string warning_on_matrix(const Selection& selection, const Site& site,
                              const Environment& env) {
  if (!site.matrix_file)
    return "warning: there is no verigate.yml yet; 'verigate init' writes one\n";
  const Project project = read_project(selection, env);
  const Workspace& workspace = project.workspace;
  const matrix::Matrix& matrix = project.matrix;
  if (matrix.clean || !matrix.dependencies.empty() || !matrix.setup.empty()) return "";
  const Baseline files = survey(workspace, env);
  const std::vector<std::string> missed =
      Patterns(workspace.matrix_folder, usual_dependencies())
          .among(ignored_paths(workspace, files, files.snapshot), files.root.get());
  if (missed.empty()) return "";
  return "warning: the hook checks a clean checkout, which lacks the ignored " +
         receipts::some_of(missed, 0, 3) + ". If checks need that, list it under 'dependencies'.\n";
}

/// Whether pre-push will sign off, if the matrix has signers.
std::string word_on_signing(const Selection& selection, const Environment& env) {
  const matrix::Matrix matrix = read_project(selection, env).matrix;
  if (matrix.signers.empty()) return "";
  if (const auto signer = own_entry(matrix, std::nullopt, env))
    return "It signs each one off as " + named(signer->name) + ".\n";
  return join({"warning: ", kNotASigner}, "");
}

void write_hook(const HookPlace& place, bool keeps_another, const std::string& script) try {
  const os::Fd folder = make_folders(AT_FDCWD, place.file.parent_path().native(), kOrdinaryFolder);
  if (keeps_another) move_hook(place.file, place.kept());
  try {
    write_atomically(folder.get(), place.file.filename(), script, kOrdinaryFolder);
  } catch (const std::system_error&) {
    if (keeps_another) move_hook(place.kept(), place.file);
    throw;
  }
} catch (const std::system_error& error) {
  throw Failure(ExitCode::kGateFailed,
                "cannot write the hook " + named(place.file) + ": " + error.code().message(),
                "Make its folder writable, or see where 'git config core.hooksPath' leads.");
}

}  // namespace

Answer install_hook(const std::string& name, const Selection& selection, bool force,
                    const Environment& env) {
  const HookPlace place(name, selection, env);
  const Site site = find_site(selection, env);
  const std::string flags = flags_for(selection, site);
  const std::string script = place.script.value_or("");
  const std::string shown = receipts::one_line(for_display(place.file));
  const auto earlier_flags = flags_in(name, script);
  const bool is_ours = earlier_flags.has_value();
  if (earlier_flags.value_or(flags) != flags && !force)
    throw Failure(ExitCode::kRefused,
                  named(shown) + " already checks another matrix, and can check only one",
                  "Pass --force to replace it, or write one matrix for both.");
  if (!is_ours && script.starts_with(opening_for(name)))
    return {shown + " is installed already, and has been edited, so it stays as it is.\n"};
  const std::string warning =
      (name == "pre-push" && site.matrix_file ? word_on_signing(selection, env) : "") +
      warning_on_matrix(selection, site, env);
  if (const auto advice = is_ours || force
                              ? std::nullopt
                              : advice_for_manager(place.repository.root, script, name,
                                                   join({"verigate hook run ", name, flags}, "")))
    return {*advice + warning};
  refuse_if_linked_to(place);
  const auto kept = text_of(place.kept());
  if (place.script && !is_ours && kept && kept != place.script)
    throw Failure(ExitCode::kRefused,
                  join({"there are two hooks to keep, ", named(shown), " and ",
                        named(for_display(place.kept()))},
                       ""),
                  "Merge them into the first, remove the second, and run again.");
  const bool keeps_another = place.script && !is_ours && !kept;
  // A folder in the worktree is shared with others, whose program lies elsewhere.
  const std::string fallback =
      place.is_in_worktree() ? "verigate" : fs::read_symlink("/proc/self/exe").native();
  write_hook(place, keeps_another, script_for(name, flags, shell_word(fallback)));

  std::string text =
      join({is_ours ? "Renewed " : "Installed ", shown, ". It checks ",
            name == "pre-commit" ? "what is staged" : "each commit that a ref is pushed to",
            flags.empty() ? "" : ", with" + receipts::one_line(flags), ".\n"},
           "");
  if (text_of(place.kept()))
    text += "The hook that was there runs first, as " +
            receipts::one_line(for_display(place.kept())) + ".\n";
  if (place.is_in_worktree())
    text += "That folder is in your worktree, so commit or ignore what is new in it.\n";
  else if (!os::is_within(place.file, place.repository.common_dir))
    text += "Other repositories may share that folder. The hook lets those with no matrix pass.\n";
  return {text + warning};
}

Answer uninstall_hook(const std::string& name, const Selection& selection, const Environment& env) {
  const HookPlace place(name, selection, env);
  const std::string shown = receipts::one_line(for_display(place.file));
  const bool has_kept = text_of(place.kept()).has_value();
  if (place.script ? !place.script->starts_with(opening_for(name)) : !has_kept)
    return {"verigate has no " + name + " hook installed here.\n"};
  if (place.script && !flags_in(name, *place.script))
    throw Failure(ExitCode::kRefused, named(shown) + " has been edited since it was installed",
                  "Take verigate's lines out of it yourself.");
  if (has_kept) {
    move_hook(place.kept(), place.file);
    return {"Removed the hook. The one that was there is " + shown + " again.\n"};
  }
  os::check(unlink(place.file.c_str()), "remove", shown);
  return {"Removed " + shown + ".\n"};
}

}  // namespace verigate::runner
