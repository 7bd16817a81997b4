#include "matrix/rules/shell.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "matrix/rules/paths.hpp"

namespace verigate::matrix {
namespace {

constexpr int kMaxNesting = 32;
constexpr std::string_view kWordEnd = " \t\n;&|()<>";
constexpr std::array<std::string_view, 12> kRedirections = {"<<<", "<<-", "&>>", "<<", ">>", "&>",
                                                            ">&",  "<&",  "<>",  ">|", "<",  ">"};
constexpr std::array<std::string_view, 6> kPassedOver = {"then", "else", "elif",
                                                         "do",   "!",    "coproc"};

bool is_name_part(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool is_assignment(std::string_view raw) {
  const auto name =
      static_cast<std::size_t>(std::ranges::find_if_not(raw, is_name_part) - raw.begin());
  return name > 0 && (raw.substr(name).starts_with('=') || raw.substr(name).starts_with("+="));
}

class Parser {
 public:
  Parser(std::string_view text, Script& script, int depth, std::string function, std::string folder)
      : rest_(text),
        script_(script),
        depth_(depth),
        function_(std::move(function)),
        folder_(std::move(folder)) {}

  /// Reads up to `closer`, which is ")", "esac" or a word such as "done"; else to the end.
  void list(std::string_view closer) {
    if (++depth_ > kMaxNesting) {
      script_.too_deep = true;
      rest_ = {};
    }
    const std::string folder = folder_;
    std::size_t pipeline = count();
    while (skip_blanks(), !rest_.empty() && !take_closer(closer)) {
      if (closer == "esac" && (take(";;&") || take(";;") || take(";&"))) {
        skip_pattern();
      } else if (take("&&") || take("||") || take(";") || take_newline()) {
        pipeline = count();
      } else if (take("|&") || take("|")) {
        skip_blank_lines();
      } else if (!rest_.starts_with("&>") && take("&")) {
        for (; pipeline < count(); ++pipeline) script_.commands[pipeline].background = true;
      } else if (!take(")") && !compound()) {
        simple(pipeline);
      }
    }
    if (closer == ")") folder_ = folder;
    --depth_;
  }

  /// The substitutions in text that is otherwise taken as it is.
  std::string expanded(char closer) {
    std::string text;
    while (!rest_.empty() && rest_.front() != closer) {
      if (take("\\") || !expansion(text)) text += take_letter();
    }
    take_letter();
    return text;
  }

 private:
  struct Document {
    std::string delimiter;
    bool quoted = false;
    std::size_t serial = 0;
  };

  [[nodiscard]] std::size_t count() const { return script_.commands.size(); }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take_prefix(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_letter() { return take_prefix(1); }

  std::string_view take_until(std::string_view end) {
    const std::string_view taken = take_prefix(rest_.find(end));
    take(end);
    return taken;
  }

  [[nodiscard]] bool at_word(std::string_view word) const {
    return rest_.starts_with(word) && (rest_.size() == word.size() ||
                                       kWordEnd.find(rest_[word.size()]) != std::string_view::npos);
  }
  bool take_word(std::string_view word) { return at_word(word) && take(word); }
  bool take_closer(std::string_view closer) {
    return closer == ")" ? take(")") : !closer.empty() && take_word(closer);
  }

  void skip_blanks() {
    while (take(" ") || take("\t") || take("\\\n")) {
    }
    if (rest_.starts_with('#')) take_prefix(rest_.find('\n'));
  }

  void skip_blank_lines() {
    while (skip_blanks(), take_newline()) {
    }
  }

  bool take_newline() {
    if (!take("\n")) return false;
    for (const auto& [document, place] : std::exchange(documents_, {}))
      read_document(document, place);
    return true;
  }

  void read_document(const Document& document, std::size_t command) {
    std::string body;
    while (!rest_.empty()) {
      const std::string_view line = take_until("\n");
      if (line.substr(std::min(line.find_first_not_of('\t'), line.size())) == document.delimiter)
        break;
      body.append(line) += '\n';
    }
    if (!document.quoted) Parser(body, script_, depth_, function_, folder_).expanded('\0');
    script_.commands[command].redirections[document.serial].target = std::move(body);
  }

  /// Words that name no command, up to one of the `ends`.
  void skip_words(std::initializer_list<std::string_view> ends) {
    while (skip_blanks(), !rest_.empty()) {
      for (const std::string_view end : ends) {
        if (is_name_part(end.front()) ? at_word(end) : take(end)) return;
      }
      if (kWordEnd.find(rest_.front()) == std::string_view::npos) {
        word();
      } else if (!take_newline()) {
        take_letter();
      }
    }
  }

  void skip_pattern() { skip_words({")", "esac"}); }

  void skip_arithmetic() {
    for (int open = 2; open > 0 && !rest_.empty();) {
      const char letter = take_letter().front();
      open += letter == '(' ? 1 : -static_cast<int>(letter == ')');
    }
  }

  bool compound() {
    if (take("((")) {
      skip_arithmetic();
    } else if (take("(")) {
      body(")");
    } else if (take_word("{")) {
      body("}");
    } else if (take_word("if")) {
      list("fi");
    } else if (take_word("while") || take_word("until")) {
      list("done");
    } else if (take_word("for") || take_word("select")) {
      if (skip_blanks(); take("((")) skip_arithmetic();
      skip_words({";", "\n", "do"});
      list("done");
    } else if (take_word("case")) {
      skip_pattern();
      list("esac");
    } else if (take_word("[[")) {
      skip_words({"]]"});
    } else if (take_word("function")) {
      skip_blanks();
      defined_ = word();
      skip_blanks();
      take("()");
    } else {
      return std::ranges::any_of(kPassedOver,
                                 [&](std::string_view keyword) { return take_word(keyword); });
    }
    return true;
  }

  void body(std::string_view closer) {
    const std::string outer = function_;
    const std::string folder = folder_;
    if (!defined_.empty()) function_ = std::exchange(defined_, {}).substr(0, 256);
    list(closer);
    if (function_ != outer) folder_ = folder;
    function_ = outer;
  }

  void simple(std::size_t pipeline) {
    SimpleCommand command = {
        .pipeline_start = pipeline, .substitution_start = count(), .function = function_};
    std::vector<Document> documents;
    while (skip_blanks(), !rest_.empty()) {
      if (redirection(command, documents)) continue;
      if (command.words.size() == 1 && take("(")) {
        take_until(")");
        defined_ = command.words.front();
        return;
      }
      if (kWordEnd.find(rest_.front()) != std::string_view::npos && !at_process_substitution())
        break;
      const bool assigns = is_assignment(rest_);
      (assigns && command.words.empty() ? command.assignments : command.words).push_back(word());
      if (assigns && take("(")) skip_words({")"});
    }
    for (const Document& document : documents) documents_.emplace_back(document, count());
    command.folder = folder_;
    follow_cd(command.words);
    script_.commands.push_back(std::move(command));
  }

  void follow_cd(const std::vector<std::string>& words) {
    if (words.empty() || (words[0] != "cd" && words[0] != "pushd" && words[0] != "popd")) return;
    const bool goes_back = words[0] == "popd" || words.back() == "-";
    const std::string target = words.size() > 1 ? words.back() : "~";
    folder_ = goes_back ? "$OLDPWD" : meaning_of(target, folder_).substr(0, 256);
  }

  [[nodiscard]] bool at_process_substitution() const {
    return rest_.starts_with("<(") || rest_.starts_with(">(");
  }

  bool redirection(SimpleCommand& command, std::vector<Document>& documents) {
    const std::string_view after =
        rest_.substr(std::min(rest_.find_first_not_of("0123456789"), rest_.size()));
    const auto* operation = std::ranges::find_if(
        kRedirections, [&](std::string_view text) { return after.starts_with(text); });
    if (operation == kRedirections.end() || at_process_substitution()) return false;
    rest_ = after.substr(operation->size());
    skip_blanks();
    const std::string_view raw = rest_;
    command.redirections.push_back({std::string(*operation), word()});
    const std::string& target = command.redirections.back().target;
    if (*operation == "<<" || *operation == "<<-")
      documents.push_back(
          {target, raw.size() - rest_.size() != target.size(), command.redirections.size() - 1});
    return true;
  }

  std::string with_escapes() {
    std::string text;
    while (!rest_.empty() && !take("'"))
      text += take("\\'") ? "'" : take_prefix(rest_.starts_with('\\') ? 2 : 1);
    return text;
  }

  std::string word() {
    std::string text;
    if (at_process_substitution()) {
      take_prefix(2);
      list(")");
      return "<(...)";
    }
    // Only a tilde outside quotes is the home.
    if (rest_.starts_with("'~") || rest_.starts_with("\"~") || rest_.starts_with("\\~"))
      text = "./";
    while (!rest_.empty() && kWordEnd.find(rest_.front()) == std::string_view::npos) {
      if (take("\\")) {
        if (!take("\n")) text += take_letter();
      } else if (take("$'")) {
        text += with_escapes();
      } else if (take("'")) {
        text += take_until("'");
      } else if (take("\"")) {
        text += expanded('"');
      } else if (!expansion(text)) {
        text += take_letter();
      }
    }
    return text;
  }

  bool expansion(std::string& text) {
    if (take("$((")) {
      skip_arithmetic();
      text += "$((...))";
    } else if (take("$(")) {
      list(")");
      text += "$(...)";
    } else if (take("`")) {
      Parser(take_until("`"), script_, depth_, function_, folder_).list("");
      text += "$(...)";
    } else if (take("${HOME}") || take("${HOME:?}") || take("${HOME%/}") || take("${HOME:-}") ||
               (rest_.starts_with("$HOME") && (rest_.size() == 5 || !is_name_part(rest_[5])) &&
                take("$HOME"))) {
      text += '~';
    } else if (depth_ < kMaxNesting && take("${")) {
      ++depth_;
      text += "${" + expanded('}') + "}";
      --depth_;
    } else {
      return false;
    }
    return true;
  }

  std::string_view rest_;
  Script& script_;
  int depth_;
  std::string function_;
  std::string folder_;
  std::string defined_;
  std::vector<std::pair<Document, std::size_t>> documents_;
};

}  // namespace

Script parse_shell(std::string_view text) { return parse_shell(text, ""); }

Script parse_shell(std::string_view text, const std::string& folder) {
  Script script;
  Parser(text, script, 0, "", folder).list("");
  return script;
}

}  // namespace verigate::matrix
