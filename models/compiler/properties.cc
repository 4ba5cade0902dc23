// `invariant` and `whenever`: code that the director runs in every state.
#include <fmt/core.h>

#include "models/compiler/compiler.h"

namespace rmacheck::model {

void Compiler::RequireNoEffect(const Node& node, Label start, bool may_store) {
  for (Label label = start; label < here(); ++label) {
    const Instruction& instruction = program_.code[label];
    const Code code = instruction.code;
    if (code == Code::kChoose || code == Code::kAssume)
      Fail(node, "this cannot use `choose` or `assume`, also not in a function that it calls");
    const bool stores =
        code == Code::kStore || code == Code::kEnterScope ||
        (code == Code::kCall && program_.calls[instruction.number].action != Action::kExpect);
    if (stores && !may_store)
      Fail(node, "a property only reads memory", "let the functions that it calls use `let`");
  }
}

void Compiler::CompileProperty(const Node& node) {
  if (node.kind == Kind::kInvariant) return CompileAssert(node[0]);
  if (program_.claims.size() == kMostClaims)
    Fail(node, fmt::format("a model has at most {} claims with `whenever`", kMostClaims));
  const Node& parts = node[0];
  const Register cause = InRegister(Condition(parts[0]));
  const Register effect = InRegister(Condition(parts[1]));
  const std::string instance =
      node[1] ? fmt::format(" with {} = {}", node[1].text, Find(node[1].text)->term.constant) : "";
  program_.claims.push_back(
      {Emit(node,
            {.code = Code::kClaim, .a = cause, .b = effect, .number = std::ssize(program_.claims)}),
       fmt::format("`{}`{}", source_.Quote(parts[0].at), instance),
       fmt::format("`{}`", source_.Quote(parts[1].at))});
}

void Compiler::CompileProperties(const Node& model) {
  constexpr std::int64_t kFarthest = 1 << 16;
  stage_ = Stage::kFinally;
  const Label entry = here();
  for (const Node& node : model.children) {
    if (node.kind != Kind::kInvariant && node.kind != Kind::kWhenever) continue;
    program_.properties = entry;
    const Label start = here();
    const Node& each = node[1];
    const auto bound = [&](int side) {
      return Constant(each[0][side], -kFarthest, kFarthest, "an end of this range");
    };
    const std::int64_t end = each ? bound(1) + each[0].number : 1;
    for (std::int64_t value = each ? bound(0) : 0; value < end; ++value) {
      OpenScope();
      if (each) Declare(each, {.term = Number(each, value)});
      CompileProperty(node);
      CloseScope(node);
    }
    RequireNoEffect(node, start, false);
  }
  if (program_.properties) Emit({.at = LastOf(model)}, {.code = Code::kEnd});
}

}  // namespace rmacheck::model
