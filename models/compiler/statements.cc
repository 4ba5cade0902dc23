#include <fmt/core.h>

#include "models/compiler/compiler.h"

namespace rmacheck::model {
namespace {

constexpr std::int64_t kMostThreads = 1024;

}  // namespace

void Compiler::CompileBlock(const Node& block) {
  OpenScope();
  for (const Node& statement : block.children) CompileStatement(statement);
  CloseScope(block);
}

void Compiler::CompileStatement(const Node& node) {
  const Register first_register = next_register_;
  const Label start = here();
  naming_.clear();
  switch (node.kind) {
    case Kind::kConst:
      return DeclareConstant(node);
    case Kind::kBlock:
      return CompileBlock(node);
    case Kind::kLet:
      CompileLet(node);
      break;
    case Kind::kVar:
      CompileVar(node);
      break;
    case Kind::kAssign:
      CompileAssignment(node);
      break;
    case Kind::kIf:
      CompileIf(node);
      break;
    case Kind::kWhile:
      CompileWhile(node);
      break;
    case Kind::kFor:
      CompileFor(node);
      break;
    case Kind::kBreak:
    case Kind::kContinue:
    case Kind::kReturn:
      CompileJump(node);
      break;
    case Kind::kThreads:
      CompileThreads(node);
      break;
    case Kind::kAtomic:
      CompileAtomic(node);
      break;
    case Kind::kAwait:
      CompileAwait(
          node, [&] { return Condition(node[0]); }, kNoRegister);
      break;
    case Kind::kAssert:
      CompileAssert(node);
      break;
    case Kind::kAssume:
      Emit(node, {.code = Code::kAssume, .a = InRegister(Condition(node[0]))});
      break;
    case Kind::kReachable:
      CompileReachable(node);
      break;
    case Kind::kExpect: {
      const Term actual = Compile(node[0]);
      CompileTransfer(node, Action::kExpect, actual, Compile(node[1]));
      break;
    }
    case Kind::kNote:
      Emit(node, {.code = Code::kNote, .number = CompileMessage(node[0])});
      break;
    case Kind::kCrash:
      if (stage_ != Stage::kBodies || in_thread_ || in_atomic())
        Fail(node, "only a rank crashes, and not within `threads` or `atomic`");
      program_.can_crash = true;
      Emit(node, {.code = Code::kCrash});
      break;
    default:
      Compile(node);
  }
  if (here() == start) Emit(node, {.code = Code::kNothing});
  program_.statements.push_back(
      {start, source_.LineOf(node.at), source_.LineOf(LastOf(node)), node.at.begin, switched_off_});
  next_register_ = first_register + (node.kind == Kind::kLet ? 1 : 0);
}

void Compiler::CompileLet(const Node& node) {
  const Register where = NewRegister();
  const auto define = [&] {
    naming_ = node.text;
    Term value = Value(node[1]);
    if (node[0]) {
      value = Narrow(value, ResolveValueType(node[0]));
    } else if (value.type == types_.PointerTo(nullptr)) {
      Fail(node, "the type of this pointer is not known",
           fmt::format("write: let {}: *TYPE = null", node.text));
    }
    MoveInto(where, value);
    Declare(node, {.kind = Symbol::Kind::kLet,
                   .term = ValueIn(where, value.type),
                   .narrows = static_cast<bool>(node[0])});
  };
  if (!node[2]) return define();
  CompileAwait(
      node, [&] { return define(), Condition(node[2]); }, where);
}

Term Compiler::NewLocal(const Node& node, const Type* type) {
  const int index = AddVariable(node, type,
                                directing()  ? Storage::kGlobal
                                : in_thread_ ? Storage::kThread
                                             : Storage::kRank);
  program_.variables[index].is_local = true;
  scopes_.back().variables.push_back(index);
  Emit(node, {.code = Code::kEnterScope, .number = index});
  Declare(node, {.kind = Symbol::Kind::kVariable, .term = {.type = type}, .index = index});
  return PlaceOf(node, index, type);
}

void Compiler::CompileVar(const Node& node) {
  const Term place = NewLocal(node, ResolveType(node[0]));
  naming_ = node.text;
  // As with `let`, the first value still sees an outer variable of this name.
  auto declared = scopes_.back().symbols.extract(node.text);
  if (node[1]) Initialise(place, node[1]);
  scopes_.back().symbols.insert(std::move(declared));
}

void Compiler::Initialise(const Term& place, const Node& value) {
  const Type& type = *place.type;
  if (type.HoldsMutex()) Fail(value, "a mutex takes no value; it starts unlocked");
  if (value.kind != Kind::kList) {
    if (type.is_scalar()) return Store(place, Value(value));
    return CompileTransfer(value, Action::kCopy, place, Compile(value));
  }
  const bool is_array = type.kind == Type::Kind::kArray;
  const std::int64_t parts = is_array ? type.length : std::ssize(type.fields);
  if (type.is_scalar() || std::ssize(value.children) != parts) {
    Fail(value, fmt::format("{} takes {} values, not {}", type.name, type.is_scalar() ? 1 : parts,
                            value.children.size()));
  }
  for (std::int64_t part = 0; part < parts; ++part) {
    const Register first_register = next_register_;
    Term inner = place;
    inner.type = is_array ? type.element : type.fields[part].type;
    inner.where = EmitResult(
        value, {.code = Code::kElement,
                .a = place.where,
                .number = is_array ? part * inner.type->size : type.fields[part].offset});
    Initialise(inner, value[part]);
    next_register_ = first_register;
  }
}

void Compiler::Assign(const Node& node, const std::function<Term()>& value) {
  const Symbol* found = node.kind == Kind::kName ? Find(node.text) : nullptr;
  if (found != nullptr && found->kind == Symbol::Kind::kLet) {
    const Symbol symbol = *found;
    if (symbol.in_thread != in_thread_) {
      Fail(node, fmt::format("a thread cannot change its rank's '{}'", node.text),
           "declare it with `var`, so that it is memory that the threads share");
    }
    const Type* type = symbol.term.type;
    return MoveInto(symbol.term.where,
                    symbol.narrows ? Narrow(value(), type) : Convert(value(), type));
  }
  const Term computed = value();
  const Term place = Compile(node);
  if (!place.is_place()) {
    Fail(node, "this cannot be assigned to",
         found != nullptr
             ? "constants, loop counters and parameters do not change; copy it with `let`"
             : "");
  }
  Store(place, computed);
}

void Compiler::CompileAssignment(const Node& node) {
  const Symbol* let = Find(node[0], Symbol::Kind::kLet);
  naming_ = source_.Quote(node[0].at);
  if (node[2]) {
    if (!node.text.empty() || let == nullptr) {
      Fail(node[2], "`until` goes with a plain assignment to a `let`");
    }
    return CompileAwait(
        node, [&] { return Assign(node[0], [&] { return Value(node[1]); }), Condition(node[2]); },
        let->term.where);
  }
  if (node.text.empty()) return Assign(node[0], [&] { return Value(node[1]); });
  const Term operand = Value(node[1]);
  const Term place = Compile(node[0]);
  if (!place.is_place()) {
    return Assign(node[0], [&] { return Combine(node, node.text, place, operand); });
  }
  const bool global = place.variable >= 0 && !directing() &&
                      program_.variables[place.variable].storage == Storage::kGlobal;
  if (global) Emit(node, {.code = Code::kAtomicBegin});
  Store(place, Combine(node, node.text, Value(place), operand));
  if (global) Emit(node, {.code = Code::kAtomicEnd});
}

void Compiler::CompileIf(const Node& node) {
  const Register first_register = next_register_;
  const Term condition = Condition(node[0]);
  const bool was_off = switched_off_;
  const Label skip = JumpUnless(node, condition);
  next_register_ = first_register;
  switched_off_ = was_off || (condition.is_constant() && condition.constant == 0);
  CompileBlock(node[1]);
  const Label over = node[2] ? Emit(node, {.code = Code::kJump}) : -1;
  Patch(skip);
  if (node[2]) {
    switched_off_ = was_off || (condition.is_constant() && condition.constant != 0);
    CompileBlock(node[2]);
    Patch(over);
  }
  switched_off_ = was_off;
}

void Compiler::CompileLoopBody(const Node& loop, const std::function<void()>& declare,
                               const std::function<void()>& repeat, Label leave) {
  const Label outer = outer_loop_;
  if (outer < 0) outer_loop_ = Emit(loop, {.code = Code::kIterate});
  OpenScope(Exit::Kind::kLoop);
  declare();
  CompileBlock(loop[1]);
  const Exit exit = CloseScope(loop);
  outer_loop_ = outer;
  const bool is_endless = leave < 0 && !exit.is_left && !switched_off_;
  // A model with a `finally` is meant to end.
  if (is_endless && !program_.has_finally) Emit(loop, {.code = Code::kProgress});
  for (const Label jump : exit.continues) Patch(jump);
  repeat();
  for (const Label jump : exit.breaks) Patch(jump);
  if (leave >= 0) Patch(leave);
  if (is_endless) program_.endless_loop = SiteOf(loop.at);
}

void Compiler::CompileWhile(const Node& node) {
  const Label start = here();
  ++cycles_;
  const Term condition = node[0] ? Condition(node[0]) : Number(node, 1);
  const bool endless = condition.is_constant() && condition.constant != 0;
  const Label leave = endless ? -1 : JumpUnless(node, condition);
  // No state lies within a step.
  program_.can_cycle |= !in_atomic();
  const bool was_off =
      std::exchange(switched_off_, switched_off_ || (condition.is_constant() && !endless));
  CompileLoopBody(
      node, [] {}, [&] { Emit(node, {.code = Code::kLoopBack, .number = start}); }, leave);
  switched_off_ = was_off;
  --cycles_;
}

void Compiler::CompileFor(const Node& node) {
  const Term counter = ValueIn(NewRegister(), types_.integer, &node);
  const Term end = ValueIn(NewRegister(), types_.integer, &node);
  const auto [first, last] = CompileRange(node[0]);
  MoveInto(counter.where, first);
  MoveInto(end.where, last);
  const Label start = here();
  const Label leave = JumpUnless(node, Combine(node, "<", counter, end));
  next_register_ = end.where + 1;
  CompileLoopBody(
      node, [&] { Declare(node, {.term = counter}); },
      [&] {
        MoveInto(counter.where, Combine(node, "+", counter, Number(node, 1)));
        Emit(node, {.code = Code::kJump, .number = start});
      },
      leave);
}

void Compiler::CompileJump(const Node& node) {
  const bool returns = node.kind == Kind::kReturn;
  std::size_t goal = scopes_.size() - 1;
  while (scopes_[goal].exit.kind == Exit::Kind::kNone ||
         (returns && scopes_[goal].exit.kind == Exit::Kind::kLoop)) {
    --goal;
  }
  if (!returns && scopes_[goal].exit.kind != Exit::Kind::kLoop) Fail(node, "this is not in a loop");
  if (returns && node[0]) {
    if (scopes_[goal].exit.kind != Exit::Kind::kFunction)
      Fail(node[0], "only a function returns a value");
    const Term value = Value(node[0]);
    Term& result = scopes_[goal].exit.result;
    if (result.type == nullptr || result.type == types_.PointerTo(nullptr))
      result.type = value.type;
    MoveInto(result.where, Convert(value, result.type));
  }
  for (std::size_t scope = scopes_.size() - 1; scope > goal; --scope) {
    LeaveScope(scopes_[scope], node);
    scopes_[scope].exit.is_left = true;
  }
  Exit& exit = scopes_[goal].exit;
  exit.is_left |= node.kind != Kind::kContinue;
  (node.kind == Kind::kContinue ? exit.continues : exit.breaks)
      .push_back(Emit(node, {.code = Code::kJump}));
}

void Compiler::CompileThreads(const Node& node) {
  if (stage_ != Stage::kBodies || in_thread_ || in_atomic()) {
    Fail(node, "only a rank starts threads, and not within `atomic`");
  }
  const auto size = static_cast<int>(Constant(node[0], 0, kMostThreads, "the number of threads"));
  Emit(node, {.code = Code::kFork, .number = std::ssize(program_.teams)});
  const Label over = Emit(node, {.code = Code::kJump});
  program_.teams.push_back(
      {switched_off_ ? 0 : size, here(), body_ranks_.first, body_ranks_.second});
  in_thread_ = true;
  const Label outer = std::exchange(outer_loop_, -1);
  OpenScope(Exit::Kind::kBody);
  CompileBlock(node[1]);
  for (const Label jump : CloseScope(node).breaks) Patch(jump);
  Emit({.at = LastOf(node)}, {.code = Code::kEnd});
  outer_loop_ = outer;
  in_thread_ = false;
  Patch(over);
}

}  // namespace rmacheck::model
