// The statements of models/syntax/calls.h.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "models/compiler/compiler.h"

namespace rmacheck::model {
namespace {

const std::map<std::string, Reduction> kReductions = {
    {"sum", Reduction::kSum},   {"prod", Reduction::kProd},       {"max", Reduction::kMax},
    {"min", Reduction::kMin},   {"land", Reduction::kLand},       {"lor", Reduction::kLor},
    {"lxor", Reduction::kLxor}, {"band", Reduction::kBand},       {"bor", Reduction::kBor},
    {"bxor", Reduction::kBxor}, {"replace", Reduction::kReplace}, {"no_op", Reduction::kNoOp}};

bool IsAny(const Node& node) { return node.kind == Node::Kind::kName && node.text == "any"; }

// Pairs each operand with its role, or returns false if their number does not fit.
bool AssignRoles(std::string_view roles, const Node& operands,
                 std::vector<std::pair<char, const Node*>>& paired) {
  const std::size_t count = operands.children.size();
  const bool several = roles == "g" || roles == "q";
  const std::size_t optional = roles.ends_with('s') || roles.ends_with('d') ? 1 : 0;
  if (count + optional < roles.size() || (count > roles.size() && !several)) return false;
  for (std::size_t index = 0; index < count; ++index) {
    const char role = roles[several ? 0 : index];
    paired.emplace_back(role == 's' ? 'S' : role == 'd' ? 'D' : role, &operands[index]);
  }
  return true;
}

}  // namespace

void Compiler::RequireMpiAllowed(const Node& node, const CallSite& call) const {
  if (call.action != Action::kCall && call.action != Action::kPoll) return;
  if (call.op == Op::kFileSetSize && directing()) return;
  if (stage_ != Stage::kBodies) {
    Fail(node, "only a rank's body makes calls", "here, read and write memory directly: x @ RANK");
  }
  if (in_atomic() && !IsAnyOf(call.op, {Op::kFree, Op::kWinAttach, Op::kWinDetach})) {
    Fail(node, "`atomic` cannot hold a call that communicates or waits");
  }
}

Term Compiler::EmitCall(const Node& node, CallSite call, const Type* result) {
  RequireMpiAllowed(node, call);
  if (FamilyOf(call.op) == Family::kEpoch && call.target.kind == Operand::Kind::kNone &&
      call.object == 0 && std::ranges::count(program_.variables, 0, &Variable::window) == 0) {
    if (program_.windows.size() > 1) {
      Fail(node, "this names no window", fmt::format("add: in {}", program_.windows[1].name));
    }
    WindowNamed(Node{.at = node.at}, true);
  }
  program_.calls.push_back(std::move(call));
  const Instruction instruction{.code = Code::kCall, .number = std::ssize(program_.calls) - 1};
  if (result != nullptr) return EmitValue(node, result, instruction);
  Emit(node, instruction);
  return {.type = types_.nothing, .node = &node};
}

void Compiler::RequireTarget(const Term& target) {
  if (!target.is_place()) Fail(*target.node, "expected a place in a window, as in x @ 0");
  if (target.variable < 0 || program_.variables[target.variable].window >= 0) return;
  const std::string& name = program_.variables[target.variable].name;
  Fail(*target.node, fmt::format("'{}' is not in a window", name),
       fmt::format("declare it with `window {}: ...`; data moves the way that the arrow points",
                   name));
}

Operand Compiler::MemoryOperand(const Term& place) {
  const Node& node = *place.node;
  if (!place.is_place()) {
    Fail(node, "expected a place in memory",
         place.type->kind == Type::Kind::kPointer ? "name what it points to: *p, or p[0..n]"
                                                  : "declare it with `var`, not `let`");
  }
  const Type& base = place.type->base();
  if (base.HoldsMutex()) Fail(node, "a mutex is not data");
  Operand operand{.kind = Operand::Kind::kMemory,
                  .scalar = base.scalar,
                  .where = place.where,
                  .count = place.count,
                  .scalars_per_element = place.type->size / SizeOf(base.scalar),
                  .text = source_.Quote(node.at)};
  if (place.layout == nullptr) return operand;
  const Node& layout = *place.layout;
  const bool vector = layout.text == "vector";
  if (layout.kind != Kind::kApply || (!vector && layout.text != "indexed")) {
    Fail(layout, "expected a layout",
         "write: vector(COUNT, BLOCK, STRIDE) or indexed(COUNT, LENGTHS, DISPLACEMENTS)");
  }
  RequireArguments(layout, 3,
                   vector ? "(COUNT, BLOCK, STRIDE)" : "(COUNT, LENGTHS, DISPLACEMENTS)");
  operand.layout = vector ? Operand::Layout::kVector : Operand::Layout::kIndexed;
  operand.scalars_per_element = base.size / SizeOf(base.scalar);
  operand.count = InRegister(Integer(layout[0]));
  for (const int side : {0, 1}) {
    const Term shape =
        vector ? Integer(layout[side + 1]) : Pointee(layout, Value(layout[side + 1]));
    if (!shape.type->is_integer()) Fail(layout[side + 1], "expected an array of integers");
    operand.shape[side] = InRegister(shape);
    operand.shape_scalars[side] = shape.type->scalar;
  }
  return operand;
}

Operand Compiler::SourceOperand(const Term& source, const Term* other) {
  const Type* wanted = other != nullptr ? &other->type->base() : nullptr;
  const auto refuse = [&] {
    Fail(*source.node,
         fmt::format("this is {}, but the other side holds {}", source.type->base().name,
                     wanted->name),
         source.is_place() && !source.is_span()
             ? fmt::format("pass its value with `as {}`", wanted->name)
             : "both sides need the same type of element");
  };
  if (source.type == types_.text) {
    if (wanted != nullptr && wanted != types_.Number(Scalar::kByte)) refuse();
    return {.kind = Operand::Kind::kText, .text = source.node->text};
  }
  if (source.is_place()) {
    RequireLocal(source);
    if (wanted != nullptr && wanted != &source.type->base()) refuse();
    return MemoryOperand(source);
  }
  Term value = Value(source);
  const bool zero_fills = wanted != nullptr && wanted->kind == Type::Kind::kStruct &&
                          value.is_constant() && value.constant == 0;
  if (zero_fills) {
    value.type = types_.Number(Scalar::kByte);
  } else if (wanted != nullptr) {
    value = Convert(value, wanted);
  }
  return {.kind = Operand::Kind::kValue, .scalar = value.type->scalar, .where = InRegister(value)};
}

Term Compiler::DeclareBuffer(const Node& name, const Term* like) {
  const Type* type = like != nullptr ? like->type : types_.integer;
  if (like != nullptr &&
      (like->layout != nullptr || type == types_.text || type == types_.nothing ||
       (like->count != kNoRegister && !like->constant_count))) {
    Fail(name, fmt::format("'{}' is not declared, and its size is not known", name.text),
         fmt::format("declare it first: var {}: TYPE[LENGTH]", name.text));
  }
  if (like != nullptr && like->constant_count) type = types_.ArrayOf(type, *like->constant_count);
  return NewLocal(name, type);
}

void Compiler::CompileTransfer(const Node& node, Action action, const Term& first,
                               const Term& second) {
  CallSite call{.op = Op::kStore, .action = action, .destination = MemoryOperand(first)};
  RequireLocal(first);
  call.source =
      SourceOperand(second.is_place() && !second.is_span() ? Value(second) : second, &first);
  EmitCall(node, std::move(call), nullptr);
}

void Compiler::CompileArgument(char role, const Node& operand, CallSite& call) {
  if (role == 'r') {
    call.peer = InRegister(Integer(operand));
  } else if (role == 'n') {
    call.arguments.push_back(InRegister(Integer(operand)));
  } else if (role == 'g' && operand.kind == Kind::kRange) {
    const auto [first, end] = CompileRange(operand);
    call.arguments.push_back(InRegister(first));
    call.arguments.push_back(InRegister(end));
  } else if (role == 'g') {
    call.arguments.insert(call.arguments.end(), {InRegister(Integer(operand)), kNoRegister});
  } else if (role == 'f') {
    const Symbol* symbol = Find(operand, Symbol::Kind::kFile);
    if (symbol == nullptr)
      Fail(operand, "expected a file", "declare one with: file NAME = \"CONTENTS\"");
    call.object = symbol->index;
  } else if (role == 'm') {
    Term mutex = Compile(operand);
    if (mutex.type->kind == Type::Kind::kPointer) mutex = Pointee(operand, Value(mutex));
    if (mutex.type->kind != Type::Kind::kMutex || mutex.count != kNoRegister) {
      Fail(operand, "expected a mutex", "declare one with: mutex NAME");
    }
    call.arguments.push_back(mutex.where);
  } else {
    const Term block = Compile(operand);
    const bool owned = block.variable >= 0 && program_.variables[block.variable].owned &&
                       (operand.kind == Kind::kAt ? operand[0] : operand).kind == Kind::kName;
    if (!owned && (block.is_span() || block.type->kind != Type::Kind::kPointer)) {
      Fail(operand, "expected a pointer, or a window variable that is `owned`");
    }
    call.arguments.push_back(owned ? block.where : InRegister(Value(block)));
  }
}

void Compiler::CompileOperands(const Node& node, const CallForm& form, CallSite& call) {
  std::vector<std::pair<char, const Node*>> operands;
  if (!AssignRoles(form.left, node[0], operands) || !AssignRoles(form.right, node[1], operands)) {
    Fail(node, fmt::format("{} has the wrong number of operands", form.name), form.Usage());
  }
  std::map<char, Term> data;
  const Node* undeclared = nullptr;
  for (const auto& [role, operand] : operands) {
    if (std::isupper(role) == 0) {
      CompileArgument(role, *operand, call);
    } else if (role == 'D' && operand->kind == Kind::kName && Find(operand->text) == nullptr &&
               operand->text.find('.') == std::string::npos &&
               form.right.find('f') == form.right.npos) {
      undeclared = operand;
    } else {
      data[role] = Compile(*operand);
    }
  }
  const auto find = [&](char role) { return data.contains(role) ? &data[role] : nullptr; };
  if (undeclared != nullptr) {
    if (IsAnyOf(form.op, {Op::kGather, Op::kScatter, Op::kAllgather})) Compile(*undeclared);
    data['D'] = DeclareBuffer(*undeclared, find('T') != nullptr ? find('T') : find('S'));
  }
  if (form.action == Action::kCopy) return CompileTransfer(node, form.action, data['D'], data['S']);
  for (auto& [role, term] : data) {
    if (form.action != Action::kCall || role == 'T' || !term.is_place() || term.variable < 0 ||
        program_.variables[term.variable].storage != Storage::kGlobal || directing()) {
      continue;
    }
    if (term.is_span() || (role != 'S' && role != 'C')) {
      Fail(*term.node, "a global is no rank's memory, so it cannot be a call's buffer",
           "give the call a `var`, and `copy` between the two");
    }
    term = Value(term);
  }
  const Term* target = find('T');
  const Term* destination = find('B') != nullptr ? find('B') : find('D');
  if (target != nullptr) {
    RequireTarget(*target);
    call.target = MemoryOperand(*target);
    if (HasOneElement(form.op) && target->is_span()) {
      Fail(*target->node, fmt::format("{} acts on one element", form.name), "use get_accumulate");
    }
    if (target->type->base().kind == Type::Kind::kStruct && IsAtomic(form.op)) {
      Fail(*target->node, "an atomic operation does not act on a struct", "name one of its fields");
    }
  }
  if (target == nullptr && form.Takes("with") &&
      destination->type->base().kind == Type::Kind::kStruct) {
    Fail(*data['S'].node, "a reduction does not act on a struct", "name one of its fields");
  }
  if (destination != nullptr) {
    MemoryOperand(
        {.kind = destination->kind, .type = destination->type, .node = destination->node});
    call.destination = SourceOperand(*destination, target);
  }
  if (find('S') != nullptr)
    call.source = SourceOperand(data['S'], target != nullptr ? target : destination);
  if (find('C') != nullptr) call.comparand = SourceOperand(data['C'], target);
}

void Compiler::CompileClauses(const Node& node, const CallForm& form, CallSite& call) {
  const std::vector<Node>& clauses = node[2].children;
  const auto has = [&](const std::string& word) {
    return std::ranges::count(clauses, word, &Node::text) > 0;
  };
  for (const char* word : {"to", "from", "root"}) {
    if (form.Requires(word) && !has(word))
      Fail(node, fmt::format("{} needs '{}'", form.name, word), form.Usage());
  }
  if (form.op == Op::kWinLock && has("exclusive") == has("shared")) {
    Fail(node, "a lock is either exclusive or shared", form.Usage());
  }
  if (form.Takes("with"))
    call.reduction = form.flags == flag::kSignals ? Reduction::kReplace : Reduction::kSum;
  if (form.Takes("tag") && !has("tag")) call.tag = call.receive_tag = InRegister(Number(node, 0));
  for (const Node& clause : clauses) {
    const Node& operand = clause[0];
    if (!operand) {
      call.flags |= FlagOfClause(clause.text);
    } else if (clause.text == "to" || clause.text == "root") {
      call.peer = InRegister(Integer(operand));
    } else if (clause.text == "from") {
      if (!IsAny(operand)) call.from = InRegister(Integer(operand));
    } else if (clause.text == "tag") {
      if (!IsAny(operand) || form.Takes("to"))
        call.tag = call.receive_tag = InRegister(Integer(operand));
    } else if (clause.text == "with") {
      const auto known = kReductions.find(operand.text);
      const bool one_sided = FamilyOf(form.op) == Family::kOneSided;
      if (operand.kind != Kind::kName || known == kReductions.end() ||
          (!one_sided && known->second >= Reduction::kReplace)) {
        Fail(operand, "expected an operator",
             fmt::format("there are sum, prod, min, max, land, lor, lxor, band, bor and bxor{}",
                         one_sided ? ", replace and no_op" : ""));
      }
      call.reduction = known->second;
    } else if (FamilyOf(form.op) == Family::kEpoch || FamilyOf(form.op) == Family::kWindow) {
      call.object = WindowNamed(operand.kind == Kind::kName
                                    ? operand
                                    : Node{.at = operand.at, .text = source_.Quote(operand.at)},
                                false);
    } else {
      const Symbol* symbol = Find(operand, Symbol::Kind::kCommunicator);
      if (symbol == nullptr)
        Fail(operand, "expected a communicator", "declare one with: comm NAME = COLOUR");
      call.object = symbol->index;
    }
  }
}

// As in MPI, a request becomes null when it is done.
void Compiler::CompileWait(const Node& request) {
  const auto wait_for = [&](const Term& one) {
    const Term value = Value(one);
    if (!value.type->is_integer()) Fail(request, "expected a request");
    EmitCall(request, {.op = Op::kWait, .arguments = {InRegister(value)}}, nullptr);
    if (one.is_place()) Store(one, Number(request, 0));
  };
  const Term requests = Compile(request);
  if (!requests.is_span()) {
    wait_for(requests);
    if (Find(request, Symbol::Kind::kLet) != nullptr)
      Assign(request, [&] { return Number(request, 0); });
    return;
  }
  const Term count = requests.count != kNoRegister
                         ? ValueIn(requests.count, types_.integer, &request)
                         : Number(request, requests.type->length);
  Term one = Pointee(request, Value(requests));
  const Term index = EmitValue(request, types_.integer, {.code = Code::kConstant});
  const Label start = here();
  const Label leave = JumpUnless(request, Combine(request, "<", index, count));
  one.where = EmitResult(
      request,
      {.code = Code::kElement, .a = one.where, .b = index.where, .number = one.type->size});
  wait_for(one);
  MoveInto(index.where, Combine(request, "+", index, Number(request, 1)));
  Emit(request, {.code = Code::kJump, .number = start});
  Patch(leave);
}

// A test may overlook any request, so testing them in turn can give any that is complete.
Term Compiler::CompileWaitAny(const Node& node) {
  RequireArguments(node, 1, "(REQUESTS)");
  const Term requests = Compile(node[0]);
  if (!requests.is_span() || !requests.type->base().is_integer())
    Fail(node[0], "expected an array or a slice of requests");
  const Term count = requests.count != kNoRegister ? ValueIn(requests.count, types_.integer, &node)
                                                   : Number(node, requests.type->length);
  Term one = Pointee(node[0], Value(requests));
  const Label round = here();
  const Term index = EmitValue(node, types_.integer, {.code = Code::kConstant});
  const Term any_active = EmitValue(node, types_.integer, {.code = Code::kConstant});
  const Label next = here();
  const Label tried_all = JumpUnless(node, Combine(node, "<", index, count));
  one.where = EmitResult(
      node, {.code = Code::kElement, .a = one.where, .b = index.where, .number = one.type->size});
  const Term request = Value(one);
  const Label is_null = JumpUnless(node, request);
  MoveInto(any_active.where, Number(node, 1));
  const Label is_pending = JumpUnless(
      node,
      EmitCall(node, {.op = Op::kTest, .action = Action::kPoll, .arguments = {InRegister(request)}},
               types_.integer));
  Store(one, Number(node, 0));
  const Label found = Emit(node, {.code = Code::kJump});
  Patch(is_null);
  Patch(is_pending);
  MoveInto(index.where, Combine(node, "+", index, Number(node, 1)));
  Emit(node, {.code = Code::kJump, .number = next});
  Patch(tried_all);
  MoveInto(index.where, Number(node, -1));
  const Label all_null = JumpUnless(node, any_active);
  Emit(node, {.code = Code::kLoopBack, .number = round});
  program_.can_cycle = true;
  Patch(all_null);
  Patch(found);
  return index;
}

Term Compiler::CompileCall(const Node& node) {
  const CallForm& form = *FindCallForm(node.text);
  if (form.op == Op::kWait && !node[0].children.empty()) {
    for (const Node& request : node[0].children) CompileWait(request);
    return {.type = types_.nothing};
  }
  CallSite call{.op = form.op, .form = form.form, .action = form.action};
  call.flags = form.flags;
  program_.has_fences |= form.op == Op::kOrderingFence || form.flags == flag::kSignals;
  CompileOperands(node, form, call);
  if (form.action == Action::kCopy) return {.type = types_.nothing};
  CompileClauses(node, form, call);
  if (form.op == Op::kWinAttach) {
    if (call.object == 0) WindowNamed(Node{.at = node.at}, true);
    program_.windows[call.object].dynamic = true;
  }
  if (form.right == "Ts") {
    if (call.reduction == Reduction::kNoOp) call.source = {};
    if (call.reduction != Reduction::kNoOp && call.source.kind == Operand::Kind::kNone) {
      Fail(node, "only no_op goes without a source", form.Usage());
    }
  } else if (call.reduction == Reduction::kNoOp) {
    Fail(node, "no_op needs an operation that fetches", "use get_accumulate or fetch()");
  }
  if (form.form == Form::kRequest) return EmitCall(node, std::move(call), types_.integer);
  const Term nothing = EmitCall(node, std::move(call), nullptr);
  return form.HasValue()
             ? EmitValue(node, types_.integer, {.code = Code::kMove, .a = kStatusSource})
             : nothing;
}

}  // namespace rmacheck::model
