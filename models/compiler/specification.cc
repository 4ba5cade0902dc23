// `spec`: the sequential object whose operations the model's functions of the same names implement.
#include <fmt/core.h>

#include <algorithm>

#include "models/compiler/compiler.h"

namespace rmacheck::model {

void Compiler::DeclareSpecification(const Node& node) {
  if (specification_ != nullptr) Fail(node, "a model has only one `spec`");
  specification_ = &node;
  OpenScope();
  for (const Node& part : node.children) {
    if (part.kind == Kind::kGlobal) {
      DeclareMemory(part);
      program_.specification.push_back(Find(part.text)->index);
    } else if (functions_.contains(part.text)) {
      if (std::ranges::count(program_.operations, part.text, &SpecifiedOperation::name) > 0)
        Fail(part, fmt::format("the function '{}' is defined twice", part.text));
      operations_.push_back(&part);
      program_.operations.push_back({.name = part.text});
    }
  }
  specified_variables_ = scopes_.back().symbols;
  CloseScope(node);
  if (operations_.empty()) {
    Fail(node, "no function of the `spec` has the name of one of the model's",
         "an operation has one name in both");
  }
}

void Compiler::InSpecification(const std::function<void()>& compile) {
  const auto symbols = scopes_.front().symbols;
  const auto functions = functions_;
  std::erase_if(scopes_.front().symbols,
                [](const auto& entry) { return entry.second.kind != Symbol::Kind::kTerm; });
  for (const auto& [name, symbol] : specified_variables_) scopes_.front().symbols[name] = symbol;
  for (const Node& part : specification_->children) {
    if (part.kind == Kind::kFunction) functions_[part.text] = &part;
  }
  compile();
  scopes_.front().symbols = symbols;
  functions_ = functions;
}

void Compiler::CompileOperations() {
  stage_ = Stage::kFinally;
  for (std::size_t index = 0; index < operations_.size(); ++index) {
    const Node& function = *operations_[index];
    SpecifiedOperation& operation = program_.operations[index];
    operation.entry = here();
    OpenScope();
    Node call{.kind = Kind::kApply, .at = function.at, .text = function.text};
    for (const Node& parameter : function[0].children) {
      const Node& name = call.children.emplace_back(
          Node{.kind = Kind::kName, .at = parameter.at, .text = parameter.text});
      operation.parameters.push_back(NewRegister());
      Declare(name,
              {.term = ValueIn(operation.parameters.back(), types_.Number(Scalar::kLong), &name)});
    }
    InSpecification([&] {
      const Term result = Inline(call, function);
      if (result.type == types_.nothing) return;
      if (!result.type->is_integer()) Fail(function, "an operation gives an integer, or nothing");
      operation.result = result.where;
    });
    Emit(function, {.code = Code::kEnd});
    CloseScope(function);
    RequireNoEffect(function, operation.entry, true);
    for (const auto& [implementation, gives_integer] : responses_) {
      if (implementation->text == function.text && operation.result != kNoRegister &&
          !gives_integer)
        Fail(*implementation, "this has to give an integer, as it does in the `spec`");
    }
  }
}

bool Compiler::EmitInvocation(const Node& call, const Node& function) {
  const auto specified = std::ranges::find(operations_, function.text, &Node::text);
  if (specified == operations_.end() || *specified == &function || in_operation_) return false;
  if (stage_ != Stage::kBodies) Fail(call, "only a rank calls an operation of the `spec`");
  Phrase arguments;
  for (const Node& parameter : (**specified)[0].children) {
    const auto given = scopes_.back().symbols.find(parameter.text);
    if (given == scopes_.back().symbols.end() || !given->second.term.type->is_integer()) {
      Fail(parameter,
           fmt::format("the model's '{}' has no integer parameter of this name", function.text));
    }
    AddToPhrase(arguments, given->second.term);
  }
  Emit(function, {.code = Code::kInvoke,
                  .number = AddPhrase(std::move(arguments)),
                  .limit = specified - operations_.begin()});
  return in_operation_ = true;
}

void Compiler::EmitResponse(const Node& function, const Term& result) {
  const bool gives_integer = result.type->is_integer();
  responses_.emplace_back(&function, gives_integer);
  Emit(function, {.code = Code::kRespond, .a = gives_integer ? result.where : kNoRegister});
  in_operation_ = false;
}

}  // namespace rmacheck::model
