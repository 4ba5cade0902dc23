#include <fmt/core.h>

#include <algorithm>

#include "models/compiler/compiler.h"

namespace rmacheck::model {
namespace {

constexpr int kDeepestCompilation = 1000;

Operation OperationOf(const std::string& symbol) {
  static const std::map<std::string, Operation> kOperations = {
      {"==", Operation::kEqual},      {"!=", Operation::kUnequal},  {"<", Operation::kLess},
      {"<=", Operation::kAtMost},     {">", Operation::kGreater},   {">=", Operation::kAtLeast},
      {"+", Operation::kAdd},         {"-", Operation::kSubtract},  {"*", Operation::kMultiply},
      {"/", Operation::kDivide},      {"%", Operation::kRemainder}, {"&", Operation::kAnd},
      {"|", Operation::kOr},          {"^", Operation::kXor},       {"<<", Operation::kShiftLeft},
      {">>", Operation::kShiftRight}, {"min", Operation::kMin},     {"max", Operation::kMax}};
  return kOperations.at(symbol);
}

bool IsPointer(const Term& term) { return term.type->kind == Type::Kind::kPointer; }

}  // namespace

Term Compiler::Compile(const Node& node) {
  if (++depth_ > kDeepestCompilation) Fail(node, "this is nested too deeply");
  Term term = [&]() -> Term {
    switch (node.kind) {
      case Kind::kInteger:
        if (node.text.empty()) return Number(node, node.number);
        return {.type = types_.Number(Scalar::kByte), .constant = node.number};
      case Kind::kReal:
        return {.type = types_.Number(Scalar::kDouble), .constant = node.number};
      case Kind::kString:
        return {.type = types_.text};
      case Kind::kName:
        return CompileName(node);
      case Kind::kUnary:
        return CompileUnary(node);
      case Kind::kBinary:
        return CompileBinary(node);
      case Kind::kConditional:
        return CompileConditional(node);
      case Kind::kIndex:
        return CompileIndex(node);
      case Kind::kField:
        return CompileField(node);
      case Kind::kApply:
        return CompileApplication(node);
      case Kind::kAt:
        return CompileAt(node);
      case Kind::kCast:
        return CompileCast(node);
      case Kind::kLayout: {
        Term place = Compile(node[0]);
        if (!place.is_place() || place.layout != nullptr)
          Fail(node[0], "expected a place in memory");
        place.layout = &node[1];
        return place;
      }
      case Kind::kAlloc:
        return CompileAlloc(node);
      case Kind::kChoose:
        return CompileChoice(node);
      case Kind::kCall:
        return CompileCall(node);
      default:
        Fail(node, node.kind == Kind::kList ? "a list can only give a variable its first value"
                                            : "expected a value, but found a range");
    }
  }();
  --depth_;
  term.node = &node;
  return term;
}

Term Compiler::Number(const Node& node, std::int64_t value) const {
  const Scalar scalar = Wrap(value, Scalar::kInt) == value ? Scalar::kInt : Scalar::kLong;
  return {.type = types_.Number(scalar), .constant = value, .node = &node};
}

Term Compiler::CompileName(const Node& node) {
  const std::string& name = node.text;
  if (const Symbol* symbol = Find(name)) {
    if (symbol->kind == Symbol::Kind::kCommunicator) {
      Fail(node, fmt::format("'{}' is a communicator", name),
           fmt::format("name it with: in {}", name));
    }
    if (symbol->kind == Symbol::Kind::kVariable)
      return PlaceOf(node, symbol->index, symbol->term.type);
    if (symbol->kind != Symbol::Kind::kFile) return symbol->term;
    if (!directing()) {
      Fail(node, "a rank reaches a file only through calls", "use file_read_at or file_write_at");
    }
    Term file = PlaceOf(node, program_.files[symbol->index], symbol->term.type->element);
    const Term bytes = EmitValue(node, types_.integer, {.code = Code::kLength, .a = file.where});
    file.count = InRegister(Combine(node, "/", bytes, Number(node, file.type->size)));
    return file;
  }
  if (name == "true" || name == "false") return Number(node, name == "true" ? 1 : 0);
  if (name == "null") return {.type = types_.PointerTo(nullptr)};
  if (name == "ranks" && program_.info.ranks > 0) return Number(node, program_.info.ranks);
  if (name == "me" && !directing()) return EmitValue(node, types_.integer, {.code = Code::kMe});
  if (name == "thread" && in_thread_)
    return EmitValue(node, types_.integer, {.code = Code::kThread});
  if (name == "status.source" || name == "status.tag") {
    return EmitValue(node, types_.integer,
                     {.code = Code::kMove, .a = name == "status.tag" ? kStatusTag : kStatusSource});
  }
  if (name.starts_with("input.")) return CompileQuery(node);
  static const std::map<std::string, std::string> kMisplaced = {
      {"me", "only a rank has a number; this is computed once, for all of them"},
      {"thread", "it is a thread's number within `threads N { }`"},
      {"ranks", "the line `ranks N` has to come first"},
      {"any", "only `from` and `tag` of a receive take it"},
      {"rank", "a rank's own number is `me`"}};
  if (const auto known = kMisplaced.find(name); known != kMisplaced.end()) {
    Fail(node, fmt::format("'{}' has no value here", name), known->second);
  }
  std::vector<std::string> known = VisibleNames();
  known.insert(known.end(), {"status.source", "status.tag"});
  Fail(node, fmt::format("'{}' is not declared", name),
       functions_.contains(name) ? fmt::format("to call it, write {}()", name)
                                 : Suggestion(name, known));
}

Term Compiler::Value(const Term& term) {
  const Node& node = *term.node;
  if (term.type == types_.nothing) Fail(node, "this has no value");
  if (term.type == types_.text)
    Fail(node, "expected a number, but found text", "one byte is written 'A'");
  if (!term.is_place()) return term;
  const bool decays = term.count != kNoRegister || term.type->kind == Type::Kind::kArray;
  if (term.layout != nullptr || (!decays && !term.type->is_scalar())) {
    Fail(node,
         fmt::format("expected a number or a pointer, but found {}",
                     term.layout != nullptr ? "a layout" : "a " + term.type->name),
         "take its address with '&', or move its bytes with `copy`");
  }
  if (decays) {
    const Type* element = term.count != kNoRegister ? term.type : term.type->element;
    return ValueIn(term.where, types_.PointerTo(element), &node);
  }
  RequireLocal(term);
  return EmitValue(node, term.type,
                   {.code = Code::kLoad, .scalar = term.type->scalar, .a = term.where});
}

Term Compiler::Integer(const Node& node) {
  const Term term = Compile(node);
  const Term value = Value(term);
  if (value.type->is_integer()) return value;
  Fail(node, fmt::format("expected an integer, but found {}", term.type->name),
       term.is_span() ? "name one element, as in x[0]" : "");
}

Term Compiler::Condition(const Node& node) {
  const Term term = Compile(node);
  const Term value = Value(term);
  if (value.type->is_real() || term.is_span()) {
    Fail(node, fmt::format("expected a condition, but found {}", term.type->name));
  }
  return value;
}

Term Compiler::Convert(const Term& value, const Type* type) {
  Term result = value;
  result.type = type;
  if (value.type == type || (value.type->is_integer() && type->is_integer())) return result;
  if (type->kind == Type::Kind::kPointer && value.type == types_.PointerTo(nullptr)) return result;
  if (value.type->is_integer() && type->is_real()) {
    return Apply(*value.node, Operation::kToReal, Scalar::kLong, type, value, value);
  }
  const bool castable = value.type->kind == type->kind;
  Fail(*value.node, fmt::format("expected {}, but found {}", type->name, value.type->name),
       castable                             ? fmt::format("convert it with `as {}`", type->name)
       : type->kind == Type::Kind::kPointer ? "the pointer to nothing is `null`"
                                            : "");
}

Term Compiler::Narrow(const Term& value, const Type* type) {
  const Term converted = Convert(value, type);
  if (!type->is_integer() || type->scalar == Scalar::kLong) return converted;
  return Apply(*value.node, Operation::kWrap, type->scalar, type, converted, converted);
}

Register Compiler::InRegister(const Term& value) {
  if (!value.is_constant()) return value.where;
  return EmitResult(*value.node, {.code = Code::kConstant, .number = value.constant});
}

void Compiler::MoveInto(Register destination, const Term& value) {
  Emit(*value.node, {.code = value.is_constant() ? Code::kConstant : Code::kMove,
                     .result = destination,
                     .a = value.where,
                     .number = value.constant});
}

Term Compiler::ConstantTerm(const Node& node) {
  const Label start = here();
  const Term term = Value(node);
  if (!term.is_constant()) {
    Fail(node, "this has to be a constant", "use only numbers, parameters and constants");
  }
  program_.code.resize(start);
  return term;
}

std::int64_t Compiler::Constant(const Node& node, std::int64_t lowest, std::int64_t highest,
                                std::string_view what) {
  const Term term = ConstantTerm(node);
  if (!term.type->is_integer()) Fail(node, fmt::format("{} is an integer", what));
  if (term.constant >= lowest && term.constant <= highest) return term.constant;
  if (switched_off_) return lowest;
  Fail(node,
       fmt::format("{} must be from {} to {}, but is {}", what, lowest, highest, term.constant));
}

std::pair<Term, Term> Compiler::CompileRange(const Node& range) {
  const Term first = Integer(range[0]);
  const Term end = Integer(range[1]);
  return {first, range.number != 0 ? Combine(range, "+", end, Number(range, 1)) : end};
}

Term Compiler::Apply(const Node& node, Operation operation, Scalar scalar, const Type* type,
                     const Term& left, const Term& right) {
  if (left.is_constant() && right.is_constant()) {
    if (const auto result = Compute(operation, scalar, left.constant, right.constant)) {
      if (type == types_.integer) return Number(node, *result);
      return {.type = type, .constant = *result, .node = &node};
    }
    if (declaring_) Fail(node, "this divides by zero, or shifts or converts out of range");
  }
  const Register a = InRegister(left);
  return EmitValue(node, type,
                   {.code = Code::kCompute,
                    .operation = operation,
                    .scalar = scalar,
                    .a = a,
                    .b = InRegister(right)});
}

Term Compiler::Combine(const Node& node, const std::string& symbol, Term left, Term right) {
  const Operation operation = OperationOf(symbol);
  if (IsPointer(left) && left.type->element != nullptr && right.type->is_integer() &&
      (symbol == "+" || symbol == "-")) {
    const Register base = InRegister(left);
    return EmitValue(
        node, left.type,
        {.code = Code::kElement,
         .a = base,
         .b = InRegister(right),
         .number = symbol == "+" ? left.type->element->size : -left.type->element->size});
  }
  if (IsPointer(left) && IsPointer(right) && (symbol == "==" || symbol == "!=")) {
    if (left.type->element != nullptr) Convert(right, left.type);
    return Apply(node, operation, Scalar::kPointer, types_.integer, left, right);
  }
  const bool real = left.type->is_real() || right.type->is_real();
  if (IsPointer(left) || IsPointer(right) || (real && operation >= Operation::kRemainder)) {
    Fail(node,
         fmt::format("'{}' does not apply to {} and {}", symbol, left.type->name, right.type->name),
         real ? ""
              : "an array stands for a pointer to its first element; name an element, as in x[0]");
  }
  const Type* type = types_.Number(std::max({left.type->scalar, right.type->scalar, Scalar::kInt}));
  left = Convert(left, type);
  right = Convert(right, type);
  return Apply(node, operation, type->scalar, IsComparison(operation) ? types_.integer : type, left,
               right);
}

Term Compiler::CompileUnary(const Node& node) {
  if (node.text == "*") return Pointee(node, Value(node[0]));
  if (node.text == "&") {
    const Term place = Compile(node[0]);
    if (!place.is_place()) Fail(node[0], "only memory has an address", "declare it with `var`");
    if (place.count != kNoRegister || place.type->kind == Type::Kind::kArray) return Value(place);
    return ValueIn(place.where, types_.PointerTo(place.type));
  }
  if (node.text == "~") return Combine(node, "^", Integer(node[0]), Number(node, -1));
  if (node.text == "-") return Combine(node, "-", Number(node, 0), Value(node[0]));
  const Term operand = Condition(node[0]);
  return Apply(node, Operation::kEqual, operand.type->scalar, types_.integer, operand,
               Number(node, 0));
}

Term Compiler::CompileBinary(const Node& node) {
  if (node.text == "&&" || node.text == "||") return CompileLogical(node);
  const auto [left, right] = CompileSides(node);
  return Combine(node, node.text, left, right);
}

std::pair<Term, Term> Compiler::CompileSides(const Node& binary) {
  const Term left = Compile(binary[0]);
  const Term left_value = Value(left);
  const Term right = Compile(binary[1]);
  if (left.is_span() && (binary.text == "==" || binary.text == "!=") &&
      (right.is_span() || right.type == types_.text)) {
    Fail(binary, fmt::format("'{}' does not compare the contents of arrays", binary.text),
         "write: expect ACTUAL == EXPECTED");
  }
  return {left_value, Value(right)};
}

Term Compiler::CompileLogical(const Node& node) {
  const bool conjunction = node.text == "&&";
  const auto truth = [&](const Node& operand) {
    const Term value = Condition(operand);
    return Apply(operand, Operation::kUnequal, value.type->scalar, types_.integer, value,
                 Number(operand, 0));
  };
  const Term left = truth(node[0]);
  if (left.is_constant() && (left.constant != 0) == conjunction) return truth(node[1]);
  const Register result = NewRegister();
  MoveInto(result, left);
  const Label over =
      Emit(node, {.code = conjunction ? Code::kJumpUnless : Code::kJumpIf, .a = result});
  const bool was_off = std::exchange(switched_off_, switched_off_ || left.is_constant());
  const Term right = truth(node[1]);
  switched_off_ = was_off;
  MoveInto(result, right);
  Patch(over);
  if (left.is_constant()) return left;
  if (right.is_constant() && (right.constant != 0) != conjunction) return right;
  return ValueIn(result, types_.integer);
}

Term Compiler::CompileConditional(const Node& node) {
  const Term condition = Condition(node[0]);
  if (condition.is_constant()) return Value(node[condition.constant != 0 ? 1 : 2]);
  const Register result = NewRegister();
  const Label skip = JumpUnless(node, condition);
  const Term then = Value(node[1]);
  MoveInto(result, then);
  const Label over = Emit(node, {.code = Code::kJump});
  Patch(skip);
  const Term otherwise = Value(node[2]);
  if (then.type->is_integer() && otherwise.type->is_real()) {
    MoveInto(result, otherwise);
    const Label done = Emit(node, {.code = Code::kJump});
    Patch(over);
    MoveInto(result, Convert(then, otherwise.type));
    Patch(done);
    return ValueIn(result, otherwise.type);
  }
  const bool second_decides = then.type == types_.PointerTo(nullptr) ||
                              (then.type->is_integer() && otherwise.type->is_integer() &&
                               otherwise.type->size > then.type->size);
  const Type* type = second_decides ? otherwise.type : then.type;
  Convert(then, type);
  MoveInto(result, Convert(otherwise, type));
  Patch(over);
  return ValueIn(result, type);
}

Term Compiler::CompileCast(const Node& node) {
  Term value = Value(node[0]);
  const Type* type = ResolveType(node[1]);
  if (!type->is_scalar() || IsPointer(value) != (type->kind == Type::Kind::kPointer)) {
    Fail(node, fmt::format("{} cannot be converted to {}", value.type->name, type->name));
  }
  if (IsPointer(value)) {
    program_.casts_pointers |= value.type->element != nullptr;
    value.type = type;
    return value;
  }
  if (type->is_real()) return Convert(value, type);
  if (value.type->is_real())
    value = Apply(node, Operation::kToInteger, Scalar::kLong, types_.Number(Scalar::kLong), value,
                  value);
  return Apply(node, Operation::kWrap, type->scalar, type, value, value);
}

Term Compiler::CompileChoice(const Node& node) {
  if (in_atomic()) Fail(node, "a choice cannot be made within `atomic`", "choose before the block");
  Phrase phrase{.pieces = {naming_.empty() ? source_.Quote(node.at) : naming_}};
  Instruction instruction{.code = Code::kChoose, .awaits = cycles_ > 0};
  if (node.children.empty()) Fail(node, "there is nothing to choose from");
  Scalar widest = Scalar::kByte;
  const auto option = [&](const Term& value) {
    widest = std::max(widest, value.type->scalar);
    return InRegister(value);
  };
  if (node[0].kind == Kind::kRange) {
    const auto [first, end] = CompileRange(node[0]);
    instruction.a = option(first);
    instruction.b = option(end);
    widest = std::max(widest, Scalar::kInt);
  } else {
    for (const Node& each : node.children) phrase.values.push_back(option(Integer(each)));
  }
  instruction.number = AddPhrase(std::move(phrase));
  return EmitValue(node, types_.Number(widest), instruction);
}

}  // namespace rmacheck::model
