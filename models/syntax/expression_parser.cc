#include "models/syntax/expression_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace rmacheck::model {
namespace {

constexpr int kDeepestNesting = 200;
constexpr int kNotLevel = 2;
constexpr int kComparisonLevel = 3;
constexpr int kLevels = 10;

// Bitwise operators bind more tightly than comparisons, unlike C's.
int LevelOf(const Token& token) {
  static const std::map<std::string_view, int> kOperators = {
      {"||", 0}, {"or", 0}, {"&&", 1}, {"and", 1}, {"==", 3}, {"!=", 3}, {"<", 3},
      {"<=", 3}, {">", 3},  {">=", 3}, {"|", 4},   {"^", 5},  {"&", 6},  {"<<", 7},
      {">>", 7}, {"+", 8},  {"-", 8},  {"*", 9},   {"/", 9},  {"%", 9}};
  if (token.kind != Token::Kind::kSymbol && token.kind != Token::Kind::kWord) return -1;
  const auto found = kOperators.find(token.text);
  return found == kOperators.end() ? -1 : found->second;
}

}  // namespace

bool IsReserved(std::string_view word) {
  static const std::set<std::string_view> kReserved = {
      "alloc",     "and",    "any",    "as",       "assert", "assume", "atomic", "await", "break",
      "by",        "choose", "const",  "continue", "else",   "expect", "false",  "fn",    "for",
      "if",        "in",     "let",    "loop",     "me",     "not",    "null",   "or",    "ranks",
      "reachable", "return", "thread", "threads",  "true",   "until",  "var",    "while"};
  return kReserved.contains(word);
}

ExpressionParser::Nesting::Nesting(ExpressionParser& parser) : depth_(parser.depth_) {
  if (depth_ == kDeepestNesting) parser.source_.Fail(parser.Peek().at, "this is nested too deeply");
  ++depth_;
}

ExpressionParser::ExpressionParser(const Source& source, Position part)
    : source_(source), tokens_(Tokenize(source, part)) {
  for (std::size_t ahead = 0; ahead < tokens_.size(); ++ahead) {
    if (Sees("fn", ahead)) functions_.insert(Peek(ahead + 1).text);
  }
}

const Token& ExpressionParser::Peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

bool ExpressionParser::Sees(std::string_view text, std::size_t ahead) const {
  const Token& token = Peek(ahead);
  return (token.kind == Token::Kind::kWord || token.kind == Token::Kind::kSymbol) &&
         token.text == text;
}

bool ExpressionParser::AtStatementEnd(std::size_t ahead) const {
  const Token::Kind kind = Peek(ahead).kind;
  return kind == Token::Kind::kLineEnd || kind == Token::Kind::kEnd || Sees("}", ahead);
}

const Token& ExpressionParser::Take() {
  const Token& token = Peek();
  if (token.kind != Token::Kind::kEnd) ++next_;
  return token;
}

bool ExpressionParser::Accept(std::string_view text) {
  if (!Sees(text)) return false;
  Take();
  return true;
}

void ExpressionParser::Expect(std::string_view text, std::string_view help) {
  if (!Accept(text)) FailExpected(fmt::format("'{}'", text), help);
}

void ExpressionParser::SkipLineEnds() {
  while (Peek().kind == Token::Kind::kLineEnd) Take();
}

const Token& ExpressionParser::Word(std::string_view what) {
  if (Peek().kind != Token::Kind::kWord) FailExpected(what);
  if (IsReserved(Peek().text))
    FailExpected(what, fmt::format("'{}' is a reserved word", Peek().text));
  return Take();
}

void ExpressionParser::FailExpected(std::string_view what, std::string_view help) const {
  const Token& token = Peek();
  const std::string found = token.kind == Token::Kind::kEnd ? "the end"
                            : token.text == "\n" && token.kind == Token::Kind::kLineEnd
                                ? "the end of the line"
                                : fmt::format("'{}'", source_.Quote(token.at));
  if (help.empty() && Sees("<-")) help = "to compare with a negative number, put a blank after '<'";
  if (help.empty() && Sees("=")) help = "to compare, write '=='";
  const auto before = [&](std::size_t back, std::string_view text) {
    return next_ >= back && tokens_[next_ - back].text == text;
  };
  if (help.empty() && ((Sees("+") && before(1, "+")) || (before(1, "-") && before(2, "-")))) {
    help = "there is no '++' or '--'; write x += 1";
  }
  const CallForm* call = next_ > 0 ? FindCallForm(tokens_[next_ - 1].text) : nullptr;
  if (help.empty() && call != nullptr && call->HasValue()) {
    help = "a call is not part of an expression; name its value with `let` first";
  }
  source_.Fail(token.at, fmt::format("expected {}, but found {}", what, found), help);
}

Node ExpressionParser::Make(Kind kind, Position start, Children children, std::string text,
                            std::int64_t number) const {
  const std::size_t end = next_ == 0 ? start.end : tokens_[next_ - 1].at.end;
  Node node{kind,
            {start.begin, std::max(start.begin, end)},
            std::move(text),
            std::move(children),
            number};
  for (const Node& child : node.children) node.height = std::max(node.height, child.height + 1);
  if (node.height > 2 * kDeepestNesting) source_.Fail(start, "this is nested too deeply");
  return node;
}

Node ExpressionParser::Name(std::string_view what) {
  const Token& word = Word(what);
  return Make(Kind::kName, word.at, {}, word.text);
}

Node ExpressionParser::Type() {
  const Position start = Peek().at;
  int pointers = 0;
  while (Accept("*")) ++pointers;
  const Token& word = Word("a type");
  Node type = Make(Kind::kNamedType, word.at, {}, word.text);
  while (pointers-- > 0) type = Make(Kind::kPointerType, start, {std::move(type)});
  std::vector<Node> lengths;
  while (Accept("[")) {
    lengths.push_back(Expression());
    Expect("]");
  }
  for (; !lengths.empty(); lengths.pop_back()) {
    type = Make(Kind::kArrayType, start, {std::move(type), std::move(lengths.back())});
  }
  return type;
}

Node ExpressionParser::WholeExpression() {
  Node expression = Expression();
  if (Peek().kind != Token::Kind::kEnd) FailExpected("'}'");
  return expression;
}

Node ExpressionParser::Expression() {
  const Nesting nesting(*this);
  Node condition = Binary(0);
  if (!Accept("?")) return condition;
  SkipLineEnds();
  Node then = Expression();
  Expect(":");
  SkipLineEnds();
  const Position start = condition.at;
  return Make(Kind::kConditional, start, {std::move(condition), std::move(then), Expression()});
}

Node ExpressionParser::ExpressionOrRange() {
  const Position start = Peek().at;
  Node first = Expression();
  const bool inclusive = Accept("..=");
  if (!inclusive && !Accept("..")) return first;
  return Make(Kind::kRange, start, {std::move(first), Expression()}, {}, inclusive);
}

Node ExpressionParser::Value() {
  const CallForm* form = CallAhead();
  if (form == nullptr || !form->HasValue()) return Expression();
  // Without its `from`, `recv * 2` is a product.
  bool is_call = form->form == Form::kRequest;
  for (std::size_t ahead = 1; !is_call && !AtStatementEnd(ahead); ++ahead) {
    is_call = Sees("from", ahead);
  }
  return is_call ? Call() : Expression();
}

Node ExpressionParser::Binary(int level) {
  if (level == kLevels) return Located();
  const Position start = Peek().at;
  if (level == kNotLevel && Accept("not")) {
    const Nesting nesting(*this);
    return Make(Kind::kUnary, start, {Binary(level)}, "!");
  }
  Node left = Binary(level + 1);
  while (LevelOf(Peek()) == level) {
    const std::string symbol = Take().text;
    SkipLineEnds();
    left = Make(Kind::kBinary, start, {std::move(left), Binary(level + 1)},
                level == 0   ? "||"
                : level == 1 ? "&&"
                             : symbol);
    if (level == kComparisonLevel && LevelOf(Peek()) == level) {
      source_.Fail(Peek().at, "comparisons do not chain", "join them with 'and'");
    }
  }
  return left;
}

Node ExpressionParser::Located() {
  const Position start = Peek().at;
  Node node = Unary();
  for (;;) {
    const Kind kind = Sees("@") ? Kind::kAt : Sees("as") ? Kind::kCast : Kind::kLayout;
    if (kind == Kind::kLayout && !Sees("by")) return node;
    Take();
    node = Make(kind, start, {std::move(node), kind == Kind::kCast ? Type() : Unary()});
  }
}

Node ExpressionParser::Unary() {
  if (!Sees("-") && !Sees("!") && !Sees("~") && !Sees("&") && !Sees("*")) return Postfix();
  const Nesting nesting(*this);
  const Token& symbol = Take();
  return Make(Kind::kUnary, symbol.at, {Unary()}, symbol.text);
}

Node ExpressionParser::Postfix() {
  const Position start = Peek().at;
  Node node = Primary();
  for (;;) {
    if (Accept("[")) {
      Node index = ExpressionOrRange();
      Expect("]");
      node = Make(Kind::kIndex, start, {std::move(node), std::move(index)});
    } else if (Accept(".") || Accept("->")) {
      if (Peek().kind != Token::Kind::kWord) FailExpected("the name of a field");
      const std::string field = Take().text;
      node = node.kind == Kind::kName && (node.text == "input" || node.text == "status")
                 ? Make(Kind::kName, start, {}, node.text + "." + field)
                 : Make(Kind::kField, start, {std::move(node)}, field);
    } else if (node.kind == Kind::kName && Accept("(")) {
      node = Make(Kind::kApply, start, Items(")").children, node.text);
    } else {
      return node;
    }
  }
}

Node ExpressionParser::Items(std::string_view closing) {
  const Position start = tokens_[next_ - 1].at;
  std::vector<Node> items;
  while (!Accept(closing)) {
    items.push_back(Expression());
    if (!Sees(closing) && !Accept(",")) FailExpected(fmt::format("',' or '{}'", closing));
  }
  return Make(Kind::kList, start, std::move(items));
}

Node ExpressionParser::Choice() {
  const Position start = Take().at;
  if (Accept("[")) return Make(Kind::kChoose, start, Items("]").children);
  // The range ends before a comparison, so that `choose 0..2 == 1` compares what was chosen.
  const Nesting nesting(*this);
  Node first = Binary(kComparisonLevel + 1);
  const Position at = first.at;
  const bool inclusive = Accept("..=");
  if (!inclusive && !Accept("..")) {
    source_.Fail(at, "expected a range or a list", "write: choose 0..N, or choose [1, 4, 9]");
  }
  Node range =
      Make(Kind::kRange, at, {std::move(first), Binary(kComparisonLevel + 1)}, {}, inclusive);
  return Make(Kind::kChoose, start, {std::move(range)});
}

Node ExpressionParser::Primary() {
  const Token& token = Peek();
  if (Accept("(")) {
    Node inner = Expression();
    Expect(")");
    inner.at = Make(Kind::kNone, token.at).at;
    return inner;
  }
  if (Accept("[")) return Items("]");
  if (Sees("choose")) return Choice();
  if (Accept("alloc")) {
    Node type = Type();
    const bool exposed = Accept("exposed");
    Node window = exposed && Accept("in") ? Name("a window") : Node();
    return Make(Kind::kAlloc, token.at, {std::move(type), std::move(window)},
                Accept("recycled") ? "recycled" : "", exposed);
  }
  static const std::map<Token::Kind, Kind> kLeaves = {{Token::Kind::kInteger, Kind::kInteger},
                                                      {Token::Kind::kReal, Kind::kReal},
                                                      {Token::Kind::kString, Kind::kString},
                                                      {Token::Kind::kWord, Kind::kName}};
  const auto leaf = kLeaves.find(token.kind);
  if (leaf == kLeaves.end()) FailExpected("a value");
  Take();
  return Make(leaf->second, token.at, {}, token.text, token.number);
}

const CallForm* ExpressionParser::CallAhead() const {
  if (Peek().kind != Token::Kind::kWord) return nullptr;
  if (Sees("(", 1) && functions_.contains(Peek().text)) return nullptr;
  const Token& after = Peek(1);
  const bool is_variable =
      after.kind == Token::Kind::kSymbol &&
      (after.text.ends_with('=') || Sees("[", 1) || Sees(".", 1) || Sees("->", 1) || Sees("@", 1));
  return is_variable ? nullptr : FindCallForm(Peek().text);
}

bool ExpressionParser::AtClause(const CallForm& form) const {
  return Peek().kind == Token::Kind::kWord && form.Takes(Peek().text);
}

void ExpressionParser::Clauses(const CallForm& form, std::vector<Node>& clauses, bool flags_only) {
  while (AtClause(form) && (!flags_only || FlagOfClause(Peek().text) >= 0)) {
    const Token& word = Take();
    if (std::ranges::count(clauses, word.text, &Node::text) > 0) {
      source_.Fail(word.at, fmt::format("'{}' is given twice", word.text));
    }
    Node operand = FlagOfClause(word.text) >= 0 ? Node() : Expression();
    clauses.push_back(Make(Kind::kClause, word.at, {std::move(operand)}, word.text));
  }
}

Node ExpressionParser::Operands(const CallForm& form) {
  const Position start = Peek().at;
  std::vector<Node> operands;
  // A variable may be named like a clause, as in `send tag to 1`.
  const bool is_operand = Peek(1).kind == Token::Kind::kWord ? form.Requires(Peek(1).text)
                                                             : Sees("<-", 1) || Sees("[", 1);
  if (!AtStatementEnd() && !Sees("<-") && (!AtClause(form) || is_operand)) {
    do {
      SkipLineEnds();
      operands.push_back(ExpressionOrRange());
    } while (Accept(","));
  }
  return Make(Kind::kList, start, std::move(operands));
}

Node ExpressionParser::Call() {
  const CallForm& form = *CallAhead();
  const Position start = Take().at;
  if (Sees("(") && Sees(")", 1)) next_ += 2;
  std::vector<Node> clauses;
  Clauses(form, clauses, true);
  Node left = Operands(form);
  Node right = Make(Kind::kList, Peek().at);
  if (!form.right.empty()) {
    Expect("<-", form.Usage());
    SkipLineEnds();
    right = Operands(form);
  }
  Clauses(form, clauses, false);
  if (!AtStatementEnd() && !Sees("until")) FailExpected("the end of the statement", form.Usage());
  Node list = Make(Kind::kList, start, std::move(clauses));
  return Make(Kind::kCall, start, {std::move(left), std::move(right), std::move(list)}, form.name);
}

}  // namespace rmacheck::model
