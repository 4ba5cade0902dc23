#include "checker/causes/repaired_model.h"

#include <algorithm>
#include <map>
#include <span>

#include "models/syntax/calls.h"
#include "models/syntax/lexer.h"

namespace rmacheck::causes {
namespace {

using model::Token;
using Tokens = std::span<const Token>;

bool EndsStatement(const Token& token) {
  return token.kind == Token::Kind::kLineEnd || token.kind == Token::Kind::kEnd ||
         (token.kind == Token::Kind::kSymbol &&
          (token.text == ";" || token.text == "{" || token.text == "}"));
}

const model::CallForm* FormOf(const Token& token) {
  return token.kind == Token::Kind::kWord ? model::FindCallForm(token.text) : nullptr;
}

class Editor {
 public:
  explicit Editor(const model::Source& source)
      : source_(source), tokens_(model::Tokenize(source, {0, source.text().size()})) {}

  bool Make(const Edit& edit) {
    const Tokens statement = StatementAt(edit.line.line, edit.of);
    if (statement.empty()) return false;
    if (edit.position == Edit::Position::kInstead) return Replace(edit, statement);
    std::string calls;
    for (const Op op : edit.calls) calls += TextName(op, Form::kPlain) + Operands(edit, op) + ";";
    if (edit.position == Edit::Position::kAfter) {
      Insert(statement.back().at.end, ";" + calls);
    } else {
      Insert(statement.front().at.begin, calls);
    }
    return true;
  }

  std::string Finish() && {
    std::string text(source_.text());
    for (auto change = changes_.rbegin(); change != changes_.rend(); ++change)
      text.replace(change->first, change->second.length, change->second.text);
    return text;
  }

 private:
  struct Change {
    std::size_t length = 0;
    std::string text;
  };

  // The one that makes the call, or failing that the first of the line.
  [[nodiscard]] Tokens StatementAt(int line, std::optional<Op> call) const {
    const auto is_on_line = [&](const Token& token) {
      return !EndsStatement(token) && source_.LineOf(token.at) == line;
    };
    auto within = std::ranges::find_if(tokens_, [&](const Token& token) {
      return FormOf(token) != nullptr && FormOf(token)->op == call && is_on_line(token);
    });
    if (within == tokens_.end()) within = std::ranges::find_if(tokens_, is_on_line);
    if (within == tokens_.end()) return {};
    return {std::find_if(std::reverse_iterator(within), tokens_.rend(), EndsStatement).base(),
            std::find_if(within, tokens_.end(), EndsStatement)};
  }

  [[nodiscard]] std::string TextOf(const Token& first, const Token& last) const {
    return std::string(source_.text().substr(first.at.begin, last.at.end - first.at.begin));
  }

  // What the statement that made the object calls it.
  [[nodiscard]] std::string Operands(const Edit& edit, Op op) const {
    if (op == Op::kBarrier) return "";
    const Tokens origin = StatementAt(UserFrame(edit.origin).line, std::nullopt);
    if (origin.size() < 2) return "";
    if (op == Op::kFileSync) return " " + origin[1].text;
    const auto mark =
        std::ranges::find(origin.subspan(1), op == Op::kWait ? "=" : "in", &Token::text);
    if (mark == origin.end() || mark + 1 == origin.end()) return "";
    if (op != Op::kWait) return " in " + mark[1].text;
    const bool declares = origin[0].text == "let" || origin[0].text == "var";
    return " " + (declares ? origin[1].text : TextOf(origin[0], mark[-1]));
  }

  bool Replace(const Edit& edit, Tokens statement) {
    if (edit.toggled_flags != 0) {
      const bool excludes = edit.toggled_flags == flag::kExclusive;
      const auto word = std::ranges::find(statement, excludes ? "shared" : "nocheck", &Token::text);
      if (word != statement.end()) Overwrite(*word, *word, excludes ? "exclusive" : "");
      return word != statement.end();
    }
    const auto name = std::ranges::find_if(statement, FormOf);
    if (name == statement.end() || FormOf(*name)->op != edit.of) return false;
    const Op op = edit.calls.front();
    auto last = name;
    if (NamesTarget(FormOf(*name)->op) && !NamesTarget(op))
      last = std::ranges::find(name, statement.end(), "in", &Token::text) - 1;
    Overwrite(*name, *last, TextName(op, FormOf(*name)->form));
    if (IsAtomic(op))
      Insert(statement.back().at.end, Fetches(op) ? " with no_op" : " with replace");
    return true;
  }

  void Insert(std::size_t at, const std::string& text) { changes_[at].text += text; }
  void Overwrite(const Token& first, const Token& last, std::string text) {
    changes_[first.at.begin] = {last.at.end - first.at.begin, std::move(text)};
  }

  const model::Source& source_;
  std::vector<Token> tokens_;
  std::map<std::size_t, Change> changes_;  // by where they begin
};

}  // namespace

std::optional<std::string> RepairModel(const model::Source& source, const Repair& repair) {
  Editor editor(source);
  if (!std::ranges::all_of(repair, [&](const Edit& edit) { return editor.Make(edit); }))
    return std::nullopt;
  return std::move(editor).Finish();
}

}  // namespace rmacheck::causes
