// The manual page and the shells' completion, made from the command line's own definition.

#pragma once

#include <string>
#include <vector>

namespace verigate::runner {

struct FlagHelp {
  std::string name;
  std::string value;  ///< Empty if it takes none.
  std::string text;
};

struct CommandHelp {
  std::string name;
  std::string text;
  std::vector<FlagHelp> flags;
  std::vector<CommandHelp> verbs;  ///< Its own subcommands.
  std::string operands;            ///< The words that may follow it, with spaces between.
};

/// `kind` is "bash", "zsh" or "man". Throws Failure for another.
std::string render_reference(const std::vector<CommandHelp>& commands, const std::string& kind);

}  // namespace verigate::runner
