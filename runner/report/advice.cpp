#include "runner/report/advice.hpp"

#include <algorithm>

#include "receipts/text.hpp"
#include "runner/redaction/redactor.hpp"
#include "runner/redaction/secrets.hpp"

namespace verigate::runner {
namespace {

struct Flags {
  std::string text;

  void add(std::string_view word) { text.append(" ").append(receipts::shell_word(word)); }
  void add_if(bool is_given, const char* flag) {
    if (is_given) add(flag);
  }
  void add_value(const char* flag, const std::optional<std::string>& value) {
    if (!value) return;
    add(flag);
    add(*value);
  }
};

/// Those that `run` and `fix` both take.
Flags shared_flags(const Selection& selection, const RunOptions& options) {
  const matrix::Overrides& overrides = selection.overrides;
  Flags flags;
  if (selection.directory != ".") flags.add_value("-C", selection.directory);
  flags.add_value("-f", selection.file);
  flags.add_value("--matrix-from", selection.matrix_from);
  flags.add_value("--timeout", overrides.timeout);
  flags.add_value("--profile", overrides.profile);
  if (options.sandbox != kAutoSandbox) flags.add_value("--sandbox", options.sandbox);
  flags.add_value("--key-file", options.key_file);
  flags.add_if(options.yes, "--yes");
  return flags;
}

}  // namespace

Advice::Advice(const Selection& selection, const RunOptions& options, const Project& project,
               const Environment& env)
    : matrix_(project.matrix) {
  Flags flags = shared_flags(selection, options);
  fix_flags_ = receipts::printable(flags.text);
  const matrix::Overrides& overrides = selection.overrides;
  flags.add_value("--workspace", overrides.workspace);
  flags.add_if(overrides.allow_zero_tests, "--allow-zero-tests");
  flags.add_value("--out", selection.out);
  // That of `git commit -a` or `git commit PATH` is gone once the hook has failed.
  const bool is_index_fleeting =
      options.source.staged && sandbox::value_of(env, "GIT_INDEX_FILE").ends_with(".lock");
  flags.add_if(options.source.clean || is_index_fleeting, "--clean");
  flags.add_if(options.source.staged && !is_index_fleeting, "--staged");
  flags.add_value("--commit", options.source.commit);
  flags.add_value("--merge", options.source.merge);
  flags.add_if(options.setup && !matrix_.setup.empty(), "--setup");
  flags.add_if(options.allow_dirty, "--allow-dirty");
  if (overrides.replace_checks()) {
    std::vector<std::string> values = secret_values(env);
    std::ranges::copy(secret_values(matrix_.defaults.env), std::back_inserter(values));
    const SecretFinder secrets(values, matrix_.redact);
    for (const matrix::Check& check : matrix_.checks) {
      flags.add_value("--check", check.name);
      flags.add(redacted(secrets, std::get<matrix::ShellLine>(check.command).text));
    }
  }
  if (is_index_fleeting) flags.text += "  # unlike that commit, this takes all of your files";
  run_flags_ = receipts::printable(flags.text);
}

std::string Advice::rerun(const std::vector<std::string>& labels) const {
  const bool are_checks = std::ranges::all_of(labels, [&](const std::string& label) {
    return std::ranges::count(matrix_.checks, label, &matrix::Check::name) > 0;
  });
  const std::string only =
      are_checks && !labels.empty() ? " --only " + receipts::join(labels, ",") : "";
  return receipts::join({"verigate run", only, run_flags_}, "");
}

std::string Advice::on_fixing(const receipts::RunRecord& record) const {
  std::vector<std::string> names;
  for (const matrix::Check& check : matrix_.checks) {
    const auto own = std::ranges::find(record.checks, check.name, &receipts::CheckRecord::name);
    if (check.fix && own != record.checks.end() && went_wrong(*own) &&
        own->status != receipts::Status::kError && !own->changed_outside)
      names.push_back(check.name);
  }
  if (names.empty()) return "";
  return receipts::join(
      {"To fix ", receipts::join(names, ", "),
       record.source.value_or("worktree") == "worktree" ? "" : " in your worktree",
       ", run: verigate fix", fix_flags_, "\n"},
      "");
}

}  // namespace verigate::runner
