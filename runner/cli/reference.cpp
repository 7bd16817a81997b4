#include "runner/cli/reference.hpp"

#include <map>

#include <Poco/String.h>

#include "receipts/text.hpp"
#include "runner/base/failure.hpp"
#include "sandbox/backends.hpp"

namespace verigate::runner {
namespace {

using receipts::shell_word;

std::string backend_names() {
  std::string names = "auto";
  for (const sandbox::BackendKind& kind : sandbox::backends()) names.append(" ").append(kind.name);
  return names;
}

const std::map<std::string, std::string> kChoices = {
    {"--sandbox", backend_names()},
    {"--profile", "ci filtered development"},
    {"--workspace", "in-place isolated read-only"}};

/// Every command, with each that has verbs replaced by those, as "COMMAND VERB".
std::vector<CommandHelp> leaves_of(const std::vector<CommandHelp>& commands) {
  std::vector<CommandHelp> leaves;
  for (const CommandHelp& command : commands) {
    if (command.verbs.empty()) leaves.push_back(command);
    for (const CommandHelp& verb : command.verbs)
      leaves.emplace_back(verb).name.insert(0, command.name + " ");
  }
  return leaves;
}

std::string names_in(const auto& items) {
  std::string names;
  for (const auto& item : items) names += item.name + " ";
  return names;
}

std::string bash_case(const std::string& pattern, const std::string& words) {
  return receipts::join({"    ", pattern, ") words=", shell_word(words), " ;;\n"}, "");
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::string flags;
  std::string operands = bash_case("''", names_in(commands) + "--help --version");
  for (const CommandHelp& command : commands) {
    if (!command.verbs.empty()) operands += bash_case(command.name, names_in(command.verbs));
  }
  for (const CommandHelp& command : leaves_of(commands)) {
    flags += bash_case(shell_word(command.name + " ") + "*", names_in(command.flags));
    if (!command.operands.empty())
      operands += bash_case(shell_word(command.name), command.operands);
  }
  std::string values;
  for (const auto& [flag, choices] : kChoices) values += bash_case(flag, choices);
  return receipts::join(
      {"_verigate() {\n  local word=${COMP_WORDS[COMP_CWORD]} words= IFS=$' \\t\\n'\n",
       "  local before=${COMP_WORDS[*]:1:COMP_CWORD-1}\n  case $before in\n", operands,
       "  esac\n  [[ $word == -* ]] && case \"$before \" in\n", flags,
       "  esac\n  case ${COMP_WORDS[COMP_CWORD-1]} in\n", values,
       "  esac\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n",
       "complete -o default -F _verigate verigate\n"},
      "");
}

std::string zsh_flag(const FlagHelp& flag) {
  const std::string values =
      kChoices.contains(flag.name) ? "(" + kChoices.at(flag.name) + ")" : "_files";
  return shell_word("*" + flag.name + "[" + flag.text + "]" +
                    (flag.value.empty() ? "" : ":" + flag.value + ":" + values));
}

/// Completes the word after the present command, or what follows that.
std::string zsh_choice(const std::vector<CommandHelp>& commands) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names += " " + shell_word(command.name + ":" + command.text);
    cases += "  " + command.name + ") ";
    if (!command.verbs.empty()) {
      cases += zsh_choice(command.verbs) + ";;\n";
      continue;
    }
    cases += "_arguments";
    for (const FlagHelp& flag : command.flags) cases += " \\\n    " + zsh_flag(flag);
    cases += command.operands.empty() ? " '*:file:_files'" : " '1:name:(" + command.operands + ")'";
    cases += " ;;\n";
  }
  return "verbs=(" + names +
         " )\nif (( CURRENT == 2 )); then\n  _describe command verbs\n  return\nfi\n"
         "shift words\n(( CURRENT-- ))\ncase $words[1] in\n" +
         cases + "esac\n";
}

std::string zsh_completion(const std::vector<CommandHelp>& commands) {
  return "#compdef verigate\nlocal -a verbs\n" + zsh_choice(commands);
}

std::string manual_page(const std::vector<CommandHelp>& commands) {
  std::string text = R"(.TH VERIGATE 1 "" "verigate )" VERIGATE_VERSION R"("
.SH NAME
verigate - run a repository's checks in a sandbox, and sign what passed
.SH SYNOPSIS
.B verigate
.IR COMMAND " [" OPTIONS ]
.SH DESCRIPTION
The checks in verigate.yml run one by one with no network.
A passing receipt means that they passed, on these bytes, and changed nothing.
The full manual is installed under share/doc/verigate.
.SH COMMANDS
)";
  for (const CommandHelp& command : leaves_of(commands)) {
    text += ".SS " + command.name + "\n" + command.text + "\n";
    for (const FlagHelp& flag : command.flags) {
      if (flag.name != "-h" && flag.name != "--help")
        text += ".TP\n\\fB" + flag.name + "\\fR " + flag.value + "\n" + flag.text + "\n";
    }
  }
  text +=
      ".SH EXIT STATUS\n0 passed or accepted; 1 failed or rejected; 2 refused before any check "
      "ran; 3 the workspace changed;\n"
      "4 no isolation; 5 the gate failed; 128+N stopped by signal N.\n";
  return Poco::replace(text, "-", "\\-");
}

}  // namespace

std::string render_reference(const std::vector<CommandHelp>& commands, const std::string& kind) {
  if (kind == "bash") return bash_completion(commands);
  if (kind == "zsh") return zsh_completion(commands);
  if (kind == "man") return manual_page(commands);
  throw Failure(ExitCode::kRefused, "there is no completion for " + named(kind),
                "Choose from: bash, zsh, man.");
}

}  // namespace verigate::runner
