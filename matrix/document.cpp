#include "matrix/document.hpp"

#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include "matrix/encoding.hpp"
#include "matrix/matrix.hpp"

namespace verigate::matrix {
namespace {

constexpr std::size_t kMaxDepth = 16;
constexpr std::size_t kNodeWeight = 64;
constexpr std::size_t kMaxWeight = 8 * kMaxFileBytes;

/// A node and what it would cost with every alias written out.
struct Weighed {
  NodeRef node;
  std::size_t weight = 0;
};

struct OpenNode {
  Node node;
  YAML::anchor_t anchor = YAML::NullAnchor;
  std::size_t weight_before = 0;
  NodeRef pending_key;
  std::map<std::string, int> key_lines;
};

Location locate(const YAML::Mark& mark, const std::string& source) {
  return {.source = source, .line = mark.line + 1, .column = mark.column + 1};
}

/// Replaces `<<` by the fields it names. Written keys win, then earlier sources.
void resolve_merge(OpenNode& open) {
  std::vector<Field> fields;
  for (Field& field : open.node.fields) {
    if (field.key != "<<") {
      fields.push_back(std::move(field));
      continue;
    }
    const bool several = field.value->kind == Node::Kind::kList;
    for (const NodeRef& source : several ? field.value->items : std::vector{field.value}) {
      if (source->kind != Node::Kind::kMapping) {
        throw MatrixError(field.where, "'<<' can only merge mappings", "Write '<<: *anchor'.");
      }
      for (const Field& merged : source->fields) {
        if (open.key_lines.emplace(merged.key, merged.where.line).second) fields.push_back(merged);
      }
    }
  }
  open.node.fields = std::move(fields);
}

/// yaml-cpp's own tree keeps duplicate keys and unbounded aliases, so ours is built from events.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, std::string source)
      : text_(text), source_(std::move(source)) {}

  [[nodiscard]] NodeRef root() const { return root_ ? root_ : std::make_shared<Node>(); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray ',' yaml-cpp reports empty documents for ever without moving on.
    if (mark.pos == document_start_.pos) throw YAML::ParserException(mark, "unexpected character");
    document_start_ = mark;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // yaml-cpp marks an absent value at the next token; its key is the better place.
    const bool has_key = !open_.empty() && open_.back().pending_key;
    leaf({.where = has_key ? open_.back().pending_key->where : locate(mark, source_)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw MatrixError(locate(mark, source_), "an alias cannot stand inside its own anchor",
                        "Write the value out.");
    }
    charge(found->second.weight, locate(mark, source_));
    attach(found->second.node);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    refuse_tag(mark, tag);
    refuse_open_quote(mark);
    const Location where = locate(mark, source_);
    if (value.find('\0') != std::string::npos) {
      throw MatrixError(where, "text cannot hold a NUL character", "Remove the escape.");
    }
    leaf({.kind = Node::Kind::kScalar, .where = where, .text = value}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    begin(Node::Kind::kList, mark, tag, anchor);
  }
  void OnSequenceEnd() override { end(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    begin(Node::Kind::kMapping, mark, tag, anchor);
  }
  void OnMapEnd() override { end(); }

 private:
  [[nodiscard]] re2::StringPiece text_at(const YAML::Mark& mark) const {
    const auto rest = text_.substr(std::min(static_cast<std::size_t>(mark.pos), text_.size()));
    return {rest.data(), rest.size()};
  }

  /// `! grep TODO` is a tagged `grep TODO` to YAML, which would invert the check.
  void refuse_tag(const YAML::Mark& mark, const std::string& tag) const {
    static const RE2 kTagged(R"(^(?:&\S+\s+)?!)");
    if (tag == "?" || tag == "tag:yaml.org,2002:str") return;
    if (tag == "!" && !RE2::PartialMatch(text_at(mark), kTagged)) return;
    throw MatrixError(locate(mark, source_), "YAML reads a leading '!' as a tag and drops it",
                      "Put the whole value in quotes.");
  }

  /// yaml-cpp lets a quote that is never closed swallow the rest of the file.
  void refuse_open_quote(const YAML::Mark& mark) const {
    static const RE2 kOpen(R"re((?s)(?:&\S+\s+)?(?:"(?:[^"\\]|\\.)*|'(?:[^']|'')*))re");
    if (!RE2::FullMatch(text_at(mark), kOpen)) return;
    throw MatrixError(locate(mark, source_), "this quote is never closed", "Close the quote.");
  }

  void charge(std::size_t weight, const Location& where) {
    weight_ += weight;
    if (weight_ > kMaxWeight) {
      throw MatrixError(where, "the matrix holds too many values once its aliases are expanded",
                        "Use fewer values, and do not nest aliases.");
    }
  }

  void leaf(Node node, YAML::anchor_t anchor) {
    const std::size_t before = weight_;
    charge(kNodeWeight + node.text.size(), node.where);
    finish(std::move(node), anchor, before);
  }

  void begin(Node::Kind kind, const YAML::Mark& mark, const std::string& tag,
             YAML::anchor_t anchor) {
    refuse_tag(mark, tag);
    const Location where = locate(mark, source_);
    if (open_.size() >= kMaxDepth) {
      throw MatrixError(where, "values are nested deeper than 16 levels", "Flatten the value.");
    }
    open_.push_back(
        {.node = {.kind = kind, .where = where}, .anchor = anchor, .weight_before = weight_});
    charge(kNodeWeight, where);
  }

  void end() {
    OpenNode open = std::move(open_.back());
    open_.pop_back();
    resolve_merge(open);
    finish(std::move(open.node), open.anchor, open.weight_before);
  }

  void finish(Node node, YAML::anchor_t anchor, std::size_t weight_before) {
    const auto shared = std::make_shared<const Node>(std::move(node));
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = {.node = shared, .weight = weight_ - weight_before};
    }
    attach(shared);
  }

  void attach(const NodeRef& node) {
    if (open_.empty()) return attach_root(node);
    OpenNode& parent = open_.back();
    if (parent.node.kind == Node::Kind::kList) {
      parent.node.items.push_back(node);
    } else if (const NodeRef key = std::exchange(parent.pending_key, nullptr)) {
      parent.node.fields.push_back({.key = key->text, .where = key->where, .value = node});
    } else {
      accept_key(parent, node);
    }
  }

  void attach_root(const NodeRef& node) {
    if (node->kind == Node::Kind::kNull) return;
    if (root_) {
      throw MatrixError(locate(document_start_, source_), "a second YAML document starts here",
                        "Keep the matrix in one document, with top-level keys lined up.");
    }
    root_ = node;
  }

  static void accept_key(OpenNode& parent, const NodeRef& key) {
    if (key->kind != Node::Kind::kScalar) {
      throw MatrixError(key->where, "a key must be plain text",
                        "Put the key, or a value that starts with '{', in quotes.");
    }
    const auto [first, fresh] = parent.key_lines.emplace(key->text, key->where.line);
    if (!fresh) {
      throw MatrixError(key->where,
                        "duplicate key " + in_quotes(key->text) + ", first used on line " +
                            std::to_string(first->second),
                        "Remove or rename one of the two.");
    }
    parent.pending_key = key;
  }

  std::string_view text_;
  std::string source_;
  YAML::Mark document_start_ = YAML::Mark::null_mark();
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, Weighed> anchors_;
  std::size_t weight_ = 0;
  NodeRef root_;
};

/// The first line indented by a tab, which is the usual cause behind a syntax error near it.
std::optional<Location> tab_indent(const std::string& text, const std::string& source) {
  std::istringstream lines(text);
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    const std::size_t tab = line.find_first_not_of(' ');
    if (tab != std::string::npos && line[tab] == '\t' &&
        line.find_first_not_of(" \t") != std::string::npos) {
      return Location{.source = source, .line = number, .column = static_cast<int>(tab) + 1};
    }
  }
  return std::nullopt;
}

/// YAML would take these for parts of keys, and the error would show nothing amiss.
void refuse_paste_damage(const std::string& text, const std::string& source) {
  static const RE2 kHardSpace(R"((?m)^[ -]*(?:[\w.-]+:)?\x{A0})");
  static const RE2 kFence("(?m)^```");
  const auto refuse = [&](const RE2& damage, const char* problem, const char* remedy) {
    re2::StringPiece found;
    if (!damage.Match(text, 0, text.size(), RE2::UNANCHORED, &found, 1)) return;
    const auto line = static_cast<int>(std::count(text.data(), found.data(), '\n')) + 1;
    throw MatrixError({.source = source, .line = line, .column = 1}, problem, remedy);
  };
  refuse(kHardSpace, "this line has a no-break space where YAML needs a plain one",
         "Retype its spaces.");
  refuse(kFence, "this is a Markdown fence, not YAML", "Remove the line.");
}

/// yaml-cpp reads a whole line of brackets before it reports the first, at 250 bytes for each.
void refuse_bracket_flood(const std::string& text, const std::string& source) {
  constexpr std::ptrdiff_t kMost = 65536;
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') <= kMost) return;
  throw MatrixError({.source = source}, "the matrix has more than 65,536 opening brackets",
                    "Nest no deeper than 16 levels, and move long commands into scripts.");
}

[[noreturn]] void explain(const YAML::Exception& error, const std::string& text,
                          const std::string& source) {
  const Location where = locate(error.mark, source);
  if (const auto tab = tab_indent(text, source); tab && tab->line <= where.line + 1) {
    throw MatrixError(*tab, "YAML does not allow tabs in indentation", "Indent with spaces.");
  }
  throw MatrixError(where, "invalid YAML: " + error.msg,
                    "Check the indentation, and quote a command that holds ': ' or starts with "
                    "punctuation.");
}

}  // namespace

NodeRef read_document(std::string_view bytes, const std::string& source) {
  if (bytes.size() > kMaxFileBytes) {
    throw MatrixError({.source = source}, "the matrix is larger than 1 MiB",
                      "Move long commands into scripts.");
  }
  const std::string text = decode_text(bytes, source);
  refuse_paste_damage(text, source);
  refuse_bracket_flood(text, source);
  std::istringstream stream(text);
  TreeBuilder builder(text, source);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    explain(error, text, source);
  }
  return builder.root();
}

}  // namespace verigate::matrix
