#include "models/compiler/compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/compiler/compile.h"
#include "models/syntax/parser.h"

namespace rmacheck::model {
namespace {

constexpr Label kLongestProgram = 500'000;

}  // namespace

Program Compile(const Source& source, const std::map<std::string, std::int64_t>& definitions,
                std::shared_ptr<const Input> input) {
  return Compiler(source, definitions, std::move(input)).Run();
}

Compiler::Compiler(const Source& source, const std::map<std::string, std::int64_t>& definitions,
                   std::shared_ptr<const Input> input)
    : source_(source), definitions_(definitions), scopes_(1) {
  program_.name = source.name();
  program_.input = input ? std::move(input) : std::make_shared<const Input>();
  program_.info.has_accesses = true;
  program_.windows.emplace_back();
  program_.communicators.emplace_back();
}

Program Compiler::Run() && {
  const Node model = ParseModel(source_);
  DeclareAll(model);
  declaring_ = false;
  for (int stage = 0; stage < kStageCount; ++stage) CompileStage(static_cast<Stage>(stage), model);
  CompileProperties(model);
  CompileOperations();
  LayOutMemory();
  NoteUncalledFunctions();
  FindLiveRegisters(program_);
  return std::move(program_);
}

void Compiler::Fail(const Node& node, std::string_view cause, std::string_view help) const {
  std::string text(cause);
  if (!callers_.empty()) {
    text += fmt::format(" (in '{}', called on line {})", callers_.back().function->text,
                        source_.LineOf(callers_.back().call));
  }
  source_.Fail(node.at, text, help);
}

const Compiler::Symbol* Compiler::Find(const std::string& name) const {
  for (std::size_t scope = scopes_.size(); scope-- > 0;) {
    if (scope != 0 && scope < first_visible_scope_) continue;
    const auto found = scopes_[scope].symbols.find(name);
    if (found != scopes_[scope].symbols.end()) return &found->second;
  }
  return nullptr;
}

const Compiler::Symbol* Compiler::Find(const Node& node, Symbol::Kind kind) const {
  const Symbol* symbol = node.kind == Kind::kName ? Find(node.text) : nullptr;
  return symbol != nullptr && symbol->kind == kind ? symbol : nullptr;
}

std::vector<std::string> Compiler::VisibleNames() const {
  std::vector<std::string> names = {"me", "ranks", "thread", "null", "true", "false"};
  for (const Scope& scope : scopes_) {
    for (const auto& [name, symbol] : scope.symbols) {
      if (Find(name) != nullptr) names.push_back(name);
    }
  }
  return names;
}

void Compiler::Declare(const Node& node, Symbol symbol) {
  if (node.text == "input" || node.text == "status") {
    Fail(node, fmt::format("'{}' is built in", node.text), "choose another name");
  }
  symbol.declared = node.at;
  symbol.in_thread = in_thread_;
  const auto [entry, fresh] = scopes_.back().symbols.try_emplace(node.text, symbol);
  if (fresh) return;
  Fail(node, fmt::format("'{}' is declared already, on line {}", node.text,
                         source_.LineOf(entry->second.declared)));
}

void Compiler::OpenScope(Exit::Kind exit) {
  scopes_.push_back({.exit = {.kind = exit}, .first_register = next_register_});
}

void Compiler::LeaveScope(const Scope& scope, const Node& node) {
  const Node end{.at = {std::max(node.at.end, node.at.begin + 1) - 1, node.at.end}};
  for (const int variable : scope.variables)
    Emit(end, {.code = Code::kLeaveScope, .number = variable});
  if (scope.atomic) Emit(end, {.code = Code::kAtomicEnd});
}

Compiler::Exit Compiler::CloseScope(const Node& node) {
  LeaveScope(scopes_.back(), node);
  next_register_ = scopes_.back().first_register;
  Exit exit = std::move(scopes_.back().exit);
  scopes_.pop_back();
  return exit;
}

bool Compiler::in_atomic() const { return std::ranges::any_of(scopes_, &Scope::atomic); }

Register Compiler::NewRegister() {
  program_.registers = std::max(program_.registers, next_register_ + 1);
  return next_register_++;
}

SiteId Compiler::SiteOf(Position at) {
  Site site;
  for (auto caller = callers_.rbegin(); caller != callers_.rend(); at = (caller++)->call) {
    site.frames.push_back({caller->function->text, source_.name(), source_.LineOf(at)});
  }
  site.frames.push_back({.file = source_.name(), .line = source_.LineOf(at)});
  const auto [entry, fresh] = sites_.try_emplace(site, program_.info.sites.size());
  if (fresh) program_.info.sites.push_back(std::move(site));
  return entry->second;
}

Label Compiler::Emit(const Node& node, Instruction instruction) {
  if (here() == kLongestProgram) {
    Fail(node, "the model is too long once its functions are inlined",
         "call large functions from a loop rather than from many places");
  }
  instruction.site = SiteOf(node.at);
  program_.code.push_back(instruction);
  return here() - 1;
}

Register Compiler::EmitResult(const Node& node, Instruction instruction) {
  instruction.result = NewRegister();
  Emit(node, instruction);
  return instruction.result;
}

Term Compiler::EmitValue(const Node& node, const Type* type, Instruction instruction) {
  return ValueIn(EmitResult(node, instruction), type, &node);
}

Label Compiler::JumpUnless(const Node& node, const Term& condition) {
  return Emit(node, {.code = Code::kJumpUnless, .a = InRegister(condition)});
}

}  // namespace rmacheck::model
