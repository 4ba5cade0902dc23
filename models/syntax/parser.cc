#include "models/syntax/parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/syntax/expression_parser.h"

namespace rmacheck::model {
namespace {

const std::vector<std::string> kDeclarationWords = {
    "param",  "const",   "ranks",   "big_endian", "struct",   "window", "var",
    "global", "mutex",   "file",    "comm",       "fn",       "setup",  "each",
    "rank",   "finally", "network", "invariant",  "whenever", "spec"};
const std::vector<std::string> kStatementWords = {
    "let",    "var",    "const",   "if",    "while",  "loop",   "for",       "break",  "continue",
    "return", "atomic", "threads", "await", "assert", "assume", "reachable", "expect", "note"};

class Parser : ExpressionParser {
 public:
  explicit Parser(const Source& source) : ExpressionParser(source, {0, source.text().size()}) {}

  Node Model() {
    std::vector<Node> declarations;
    for (SkipLineEnds(); Peek().kind != Token::Kind::kEnd; SkipLineEnds()) {
      declarations.push_back(Declaration());
      if (!AtStatementEnd()) FailExpected("the end of the line");
    }
    return Make(Kind::kList, {}, std::move(declarations));
  }

 private:
  // A node for a declared name, which is where errors about it point.
  [[nodiscard]] Node Named(Kind kind, const Token& name, Children children) const {
    Node node = Make(kind, name.at, std::move(children), name.text);
    node.at = name.at;
    return node;
  }

  Node OptionalType() { return Accept(":") ? Type() : Node(); }

  Node Definition(Kind kind, std::string_view help) {
    const Token& name = Word("a name");
    Expect("=", help);
    return Named(kind, name, {Expression()});
  }

  Node Variable(Kind kind) {
    const Token& name = Word("a name");
    Expect(":", "memory needs a type, as in `x: int = 0`; `let x = 0` does not");
    return Named(kind, name, {Type(), Accept("=") ? Value() : Node()});
  }

  Node Window() {
    Node node = Variable(Kind::kWindow);
    node.children.resize(4);
    for (;;) {
      if (!node[1] && Accept("=")) {
        node.children[1] = Expression();
      } else if (!node[2] && Accept("on")) {
        Expect("rank");
        node.children[2] = Expression();
      } else if (!node[3] && Accept("in")) {
        node.children[3] = Name("a name for the window");
      } else if (Accept("owned")) {
        node.number |= Node::kOwned;
      } else if (Accept("shared")) {
        node.number |= Node::kShared;
      } else if (AtStatementEnd()) {
        return node;
      } else {
        FailExpected("the end of the line",
                     "write: window NAME: TYPE [= VALUE] [on rank R] [in WINDOW] [owned|shared]");
      }
    }
  }

  Node Mutex() {
    const Token& name = Word("a name");
    Node type = Make(Kind::kNamedType, name.at, {}, "mutex");
    if (Accept("[")) {
      Node length = Expression();
      Expect("]");
      type = Make(Kind::kArrayType, name.at, {std::move(type), std::move(length)});
    }
    return Named(Kind::kVar, name, {std::move(type), Node()});
  }

  Node File() {
    const Token& name = Word("a name");
    return Named(Kind::kFile, name, {OptionalType(), Accept("=") ? Expression() : Node()});
  }

  Node Struct() {
    const Token& name = Word("a name");
    Expect("{");
    std::vector<Node> fields;
    for (SkipLineEnds(); !Accept("}"); SkipLineEnds()) {
      const Token& field = Word("a field or '}'");
      Expect(":");
      fields.push_back(Named(Kind::kVar, field, {Type()}));
      if (!AtStatementEnd()) Expect(",");
    }
    return Named(Kind::kStruct, name, std::move(fields));
  }

  Node Function() {
    const Token& name = Word("a name");
    Expect("(");
    std::vector<Node> parameters;
    while (!Accept(")")) {
      const Token& parameter = Word("a parameter or ')'");
      parameters.push_back(Named(Kind::kVar, parameter, {OptionalType()}));
      if (!Sees(")")) Expect(",");
    }
    Node list = Make(Kind::kList, name.at, std::move(parameters));
    return Named(Kind::kFunction, name, {std::move(list), Accept("->") ? Type() : Node(), Block()});
  }

  Node Network(Position start) {
    constexpr std::string_view kUsage = "write: network orders writes, or: network orders bytes";
    Expect("orders", kUsage);
    if (!Sees("writes") && !Sees("bytes")) FailExpected("'writes' or 'bytes'", kUsage);
    return Make(Kind::kNetwork, start, {}, Take().text);
  }

  Node Property(Kind kind, Position start) {
    Node claim = kind == Kind::kInvariant ? Assertion(start) : Expression();
    if (kind == Kind::kWhenever) {
      Expect("eventually", "write: whenever CONDITION eventually CONDITION");
      claim = Make(Kind::kList, start, {std::move(claim), Expression()});
    }
    return Make(kind, start, {std::move(claim), Accept("for") ? ForHead(start) : Node()});
  }

  Node Specification(Position start) {
    Expect("{");
    std::vector<Node> parts;
    for (SkipLineEnds(); !Accept("}"); SkipLineEnds()) {
      if (!Sees("var") && !Sees("fn")) FailExpected("'var', 'fn' or '}'");
      parts.push_back(Take().text == "var" ? Variable(Kind::kGlobal) : Function());
      if (!AtStatementEnd()) FailExpected("the end of the line");
    }
    return Make(Kind::kSpecification, start, std::move(parts));
  }

  Node Declaration() {
    const Position start = Peek().at;
    if (Accept("param"))
      return Definition(Kind::kParam, "a parameter needs a default: param N = 3");
    if (Accept("const")) return Definition(Kind::kConst, {});
    if (Accept("comm")) return Definition(Kind::kComm, "write: comm NAME = COLOUR");
    if (Accept("ranks")) return Make(Kind::kRanks, start, {Expression()});
    if (Accept("big_endian")) return Make(Kind::kBigEndian, start, {Expression()});
    if (Accept("struct")) return Struct();
    if (Accept("window")) return Window();
    if (Accept("var")) return Variable(Kind::kVar);
    if (Accept("global")) return Variable(Kind::kGlobal);
    if (Accept("mutex")) return Mutex();
    if (Accept("file")) return File();
    if (Accept("fn")) return Function();
    if (Accept("network")) return Network(start);
    if (Accept("invariant")) return Property(Kind::kInvariant, start);
    if (Accept("whenever")) return Property(Kind::kWhenever, start);
    if (Accept("spec")) return Specification(start);
    if (Accept("setup")) return Make(Kind::kSetup, start, {Block()});
    if (Accept("finally")) return Make(Kind::kFinally, start, {Block()});
    if (Accept("rank")) return Make(Kind::kBody, start, {ExpressionOrRange(), Block()});
    if (Accept("each")) {
      Expect("rank");
      return Make(Kind::kBody, start, {Node(), Block()});
    }
    const bool statement =
        CallAhead() != nullptr || std::ranges::count(kStatementWords, Peek().text) > 0;
    FailExpected("a declaration", statement ? "statements belong in a block such as `each rank { }`"
                                            : Suggestion(Peek().text, kDeclarationWords));
  }

  Node Block() {
    const Nesting nesting(*this);
    SkipLineEnds();
    const Position start = Peek().at;
    Expect("{");
    std::vector<Node> statements;
    for (SkipLineEnds(); !Accept("}"); SkipLineEnds()) {
      if (Peek().kind == Token::Kind::kEnd) source_.Fail(start, "this '{' is never closed");
      statements.push_back(Statement());
      if (!AtStatementEnd()) FailExpected("the end of the statement");
    }
    return Make(Kind::kBlock, start, std::move(statements));
  }

  Node Until() { return Accept("until") ? Expression() : Node(); }

  Node Let() {
    const Token& name = Word("a name");
    Node type = OptionalType();
    Expect("=", "`let` needs a value; declare memory with `var`");
    SkipLineEnds();
    return Named(Kind::kLet, name, {std::move(type), Value(), Until()});
  }

  Node If(Position start) {
    const Nesting nesting(*this);
    Node condition = Expression();
    Node then = Block();
    const std::size_t after_then = next_;
    SkipLineEnds();
    Node otherwise;
    if (Accept("else")) {
      const Position inner = Peek().at;
      otherwise = Accept("if") ? Make(Kind::kBlock, inner, {If(inner)}) : Block();
    } else {
      next_ = after_then;
    }
    return Make(Kind::kIf, start, {std::move(condition), std::move(then), std::move(otherwise)});
  }

  Node ForHead(Position start) {
    constexpr std::string_view kUsage = "write: for i in 0..N { }";
    if (Sees("(")) FailExpected("a name", kUsage);
    const std::string name = Word("a name").text;
    Expect("in", kUsage);
    Node range = ExpressionOrRange();
    if (range.kind != Kind::kRange) source_.Fail(range.at, "expected a range", kUsage);
    return Make(Kind::kFor, start, {std::move(range)}, name);
  }

  Node For(Position start) {
    Node head = ForHead(start);
    return Make(Kind::kFor, start, {std::move(head.children[0]), Block()}, head.text);
  }

  Node Message() {
    if (Peek().kind != Token::Kind::kString) FailExpected("a message in double quotes");
    const Token& token = Take();
    return Make(Kind::kString, token.at, {}, token.text);
  }

  Node Assertion(Position start) {
    Node condition = Expression();
    Node message;
    if (Accept(",")) {
      SkipLineEnds();
      message = Message();
    }
    return Make(Kind::kAssert, start, {std::move(condition), std::move(message)});
  }

  Node Check(Position start) {
    if (Accept("assume")) return Make(Kind::kAssume, start, {Expression()});
    if (Accept("reachable")) {
      return Make(Kind::kReachable, start, {AtStatementEnd() ? Node() : Expression()});
    }
    if (Accept("assert")) return Assertion(start);
    Expect("expect");
    Node equation = Expression();
    if (equation.kind != Kind::kBinary || equation.text != "==") {
      source_.Fail(equation.at, "expected an equation", "write: expect ACTUAL == EXPECTED");
    }
    return Make(Kind::kExpect, start, std::move(equation.children));
  }

  Node Assignment(Position start) {
    const Token& first = Peek();
    Node place = Expression();
    const Token& symbol = Peek();
    if (symbol.kind == Token::Kind::kSymbol && symbol.text.ends_with('=') && symbol.text != "..=") {
      Take();
      SkipLineEnds();
      return Make(Kind::kAssign, start, {std::move(place), Value(), Until()},
                  symbol.text.substr(0, symbol.text.size() - 1));
    }
    if (place.kind == Kind::kApply) return place;
    if (first.kind != Token::Kind::kWord || place.kind != Kind::kName) FailExpected("'='");
    std::vector<std::string> known = CallNames();
    known.insert(known.end(), kStatementWords.begin(), kStatementWords.end());
    std::string help = Suggestion(first.text, known);
    if (functions_.contains(first.text)) help = fmt::format("to call it, write {}()", first.text);
    if (std::ranges::count(kDeclarationWords, first.text) > 0) {
      help = "this is declared outside any block; is a '}' missing above?";
    }
    source_.Fail(first.at, fmt::format("'{}' is not a statement", first.text), help);
  }

  Node Statement() {
    const Position start = Peek().at;
    if (Sees("{")) return Block();
    if (Accept("let")) return Let();
    if (Accept("var")) return Variable(Kind::kVar);
    if (Accept("const")) return Definition(Kind::kConst, {});
    if (Accept("if")) return If(start);
    if (Accept("while")) return Make(Kind::kWhile, start, {Expression(), Block()});
    if (Accept("loop")) return Make(Kind::kWhile, start, {Node(), Block()});
    if (Accept("for")) return For(start);
    if (Accept("threads")) return Make(Kind::kThreads, start, {Expression(), Block()});
    if (Accept("atomic")) return Make(Kind::kAtomic, start, {Block()});
    if (Accept("await")) return Make(Kind::kAwait, start, {Expression()});
    if (Accept("break")) return Make(Kind::kBreak, start);
    if (Accept("continue")) return Make(Kind::kContinue, start);
    if (Accept("return")) return Make(Kind::kReturn, start, {AtStatementEnd() ? Node() : Value()});
    if (Sees("assert") || Sees("assume") || Sees("reachable") || Sees("expect"))
      return Check(start);
    if (Peek(1).kind == Token::Kind::kString && Accept("note")) {
      return Make(Kind::kNote, start, {Message()});
    }
    if ((Peek(1).kind == Token::Kind::kLineEnd || Sees("}", 1)) && Accept("crash"))
      return Make(Kind::kCrash, start);
    return CallAhead() != nullptr ? Call() : Assignment(start);
  }
};

}  // namespace

Node ParseModel(const Source& source) { return Parser(source).Model(); }

Node ParseExpression(const Source& source, Position part) {
  return ExpressionParser(source, part).WholeExpression();
}

}  // namespace rmacheck::model
