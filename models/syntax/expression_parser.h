// The lower half of the parser: tokens, types, expressions, and the operands of calls.
#pragma once

#include <concepts>
#include <set>
#include <string>
#include <vector>

#include "models/syntax/calls.h"
#include "models/syntax/lexer.h"
#include "models/syntax/tree.h"

namespace rmacheck::model {

// The children of a new node. Within braces they are parsed from left to right, and they are moved
// where an initialiser list would copy them.
struct Children : std::vector<Node> {
  Children(std::vector<Node> list) : vector(std::move(list)) {}
  template <std::same_as<Node>... Nodes>
  Children(Nodes... nodes) {
    (push_back(std::move(nodes)), ...);
  }
};

class ExpressionParser {
 public:
  ExpressionParser(const Source& source, Position part);

  Node WholeExpression();

 protected:
  using Kind = Node::Kind;

  // Keeps the recursion of the parser, and of all that walks its tree, within the stack.
  class Nesting {
   public:
    explicit Nesting(ExpressionParser& parser);
    Nesting(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    int& depth_;
  };

  [[nodiscard]] const Token& Peek(std::size_t ahead = 0) const;
  [[nodiscard]] bool Sees(std::string_view text, std::size_t ahead = 0) const;
  [[nodiscard]] bool AtStatementEnd(std::size_t ahead = 0) const;
  const Token& Take();
  bool Accept(std::string_view text);
  void Expect(std::string_view text, std::string_view help = {});
  void SkipLineEnds();
  const Token& Word(std::string_view what);
  [[noreturn]] void FailExpected(std::string_view what, std::string_view help = {}) const;
  // A node that reaches from `start` to the token taken last.
  [[nodiscard]] Node Make(Kind kind, Position start, Children children = {}, std::string text = {},
                          std::int64_t number = 0) const;

  Node Name(std::string_view what);
  Node Type();
  Node Expression();
  Node ExpressionOrRange();
  // What may stand right of an '='.
  Node Value();
  // The call that the next word begins, or null.
  [[nodiscard]] const CallForm* CallAhead() const;
  Node Call();

  const Source& source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::set<std::string> functions_;

 private:
  Node Binary(int level);
  Node Located();
  Node Unary();
  Node Postfix();
  Node Primary();
  Node Choice();
  Node Items(std::string_view closing);
  Node Operands(const CallForm& form);
  [[nodiscard]] bool AtClause(const CallForm& form) const;
  void Clauses(const CallForm& form, std::vector<Node>& clauses, bool flags_only);

  int depth_ = 0;
};

// Words that cannot name anything.
bool IsReserved(std::string_view word);

}  // namespace rmacheck::model
