#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/base/files.hpp"
#include "runner/base/signals.hpp"
#include "runner/commands/fixing.hpp"
#include "runner/commands/run.hpp"
#include "runner/report/report.hpp"
#include "runner/workspace/apply.hpp"

namespace verigate::runner {
namespace {

using receipts::Algorithm;
using receipts::Tone;

std::string describe(const std::vector<Replacement>& files) {
  constexpr std::size_t kListed = 40;
  std::string text;
  for (const auto& [path, before, after] :
       std::span(files).first(std::min(files.size(), kListed))) {
    const char* kind = before ? "deleted" : "added";
    if (before && after) kind = before->bytes == after->bytes ? "mode" : "modified";
    text += receipts::join(
        {"  ", receipts::padded(kind, sizeof "modified "), receipts::one_line(path), "\n"}, "");
  }
  if (files.size() > kListed) text += "  and " + std::to_string(files.size() - kListed) + " more\n";
  return text;
}

/// By its content, so that it replaces no other, and one that was edited can be told.
std::string name_of_patch(std::string_view patch) {
  return receipts::join({"fix-", receipts::abbreviated(receipts::sha256(patch)), ".patch"}, "");
}

void remove_kept_patches(const fs::path& results) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(results, absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("fix-") && access(entry.path().c_str(), R_OK) == 0 &&
        name == name_of_patch(read_regular(AT_FDCWD, entry.path(), SIZE_MAX).value_or("")))
      unlink(entry.path().c_str());
  }
}

/// Gives a line that tells how to take it.
std::string keep_patch(const Fixing& fixing, const Site& site, const Environment& env) try {
  const Edits& edits = fixing.edits();
  const auto& repository = site.workspace.repository;
  const auto patch =
      patch_of(edits, repository ? git::algorithm_of(*git::open_objects(*repository, env))
                                 : Algorithm::kSha1);
  if (!patch) return "No patch is kept, since git has not stored the bytes that a fixer was given.";
  remove_kept_patches(site.results);
  const os::Fd folder = make_folders(AT_FDCWD, site.results.native(), kOrdinaryFolder);
  mark_ignored(folder.get());
  const std::string name = name_of_patch(*patch);
  if (!status_at(folder.get(), name)) write_atomically(folder.get(), name, *patch, kPrivateFile);
  // 'git apply' works on git's form of a file, and so loses what a filter leaves out of that.
  for (const auto& [path, edit] : edits) {
    if (const File* own = fixing.as_read(path); own != nullptr && own->content.id != edit.old_id)
      return "The fixers' patch is kept as " + named((site.results / name).native()) +
             ". Copy from it by hand: it is for a clone's " + named(path) + ", which is not yours.";
  }
  return "The fixers' patch is kept. To try it anyway: " +
         command_to_apply(site.results / name, site.workspace.root);
} catch (const std::runtime_error& error) {
  return "The fixers' patch could not be kept: " + receipts::one_line(error.what());
}

}  // namespace

int fix(const Selection& selection, RunOptions options, const Environment& env) {
  Console console(STDOUT_FILENO, env);
  const Project project = read_project(selection, env);
  std::vector<std::string> checks;
  for (const matrix::Check* check : project.selected_checks()) {
    if (check->fix) checks.push_back(check->name);
  }
  if (checks.empty())
    throw Failure(
        ExitCode::kRefused,
        selection.only.empty() ? "no check has a fixer" : "none of those checks has a fixer",
        "Give a check one, like 'fix: prettier --write .'.");
  if (project.notice) console.warn(*project.notice);
  Fixing fixing(selection, std::move(options), env, console);
  std::vector<Replacement> files;
  try {
    for (const std::string& check : checks) fixing.run_fixer(check);
    fixing.run_checks(checks);
    files = replacements_for(fixing, project.workspace);
    if (!files.empty())
      apply_all(project.workspace, files, std::bind_front(&Console::warn, &console));
  } catch (const Interrupted&) {
    console.print_to(STDERR_FILENO, "verigate: interrupted, so nothing was applied\n");
    return static_cast<int>(ExitCode::kSignalled) + stop_signal();
  } catch (const std::exception& error) {
    if (fixing.edits().empty()) throw;
    const Failure failure = as_failure(error);
    throw Failure(failure.code(), failure.what(),
                  failure.remedy() + "\n  " + keep_patch(fixing, project, env));
  }
  remove_kept_patches(project.results);
  const std::string passed = receipts::join(checks, ", ") + " passed";
  const receipts::Style style = console.style();
  if (files.empty()) {
    console.print("\n" + style.paint(Tone::kGood, "UNCHANGED") + "  nothing to fix; " + passed +
                  " in a private checkout\n");
    return 0;
  }
  console.print(receipts::join({"\n", describe(files), "\n", style.paint(Tone::kGood, "FIXED"),
                                "  ", receipts::count_of(files.size(), "file"), "; ", passed,
                                "\nNothing is staged. 'verigate fix --undo' takes it back.\n"},
                               ""));
  return 0;
}

int undo_fix(const Selection& selection, const Environment& env) {
  Console console(STDOUT_FILENO, env);
  catch_stop_signals();
  const std::vector<Replacement> files = undo_last(find_workspace(start_folder(selection), env),
                                                   std::bind_front(&Console::warn, &console));
  console.print(receipts::join({describe(files), "\n", console.style().paint(Tone::kGood, "UNDONE"),
                                "  ", receipts::count_of(files.size(), "file"), "\n"},
                               ""));
  return 0;
}

void settle_fix(const Selection& selection, const Environment& env,
                const std::function<void(const std::string&)>& warn) {
  Workspace workspace;
  try {
    workspace = find_workspace(start_folder(selection), env);
  } catch (const Failure&) {
    return;  // The command will say so itself, if it needs a workspace.
  }
  settle_killed_fix(workspace, warn);
}

}  // namespace verigate::runner
