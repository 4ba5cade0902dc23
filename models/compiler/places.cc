// Expressions that name memory.
#include <fmt/core.h>

#include <algorithm>

#include "models/compiler/compiler.h"

namespace rmacheck::model {

Term Compiler::PlaceOf(const Node& node, int variable, const Type* type) {
  Term place = EmitValue(node, type, {.code = Code::kAddress, .number = variable});
  place.kind = Term::Kind::kPlace;
  place.variable = variable;
  return place;
}

Term Compiler::Pointee(const Node& node, const Term& pointer) {
  if (pointer.type->kind != Type::Kind::kPointer || pointer.type->element == nullptr) {
    Fail(*pointer.node,
         fmt::format("expected an array or a pointer, but found {}", pointer.type->name));
  }
  return {.kind = Term::Kind::kPlace,
          .type = pointer.type->element,
          .where = InRegister(pointer),
          .node = &node};
}

Term Compiler::CompileIndex(const Node& node) {
  Term place = Compile(node[0]);
  std::int64_t limit = -1;
  if (place.is_place() && place.count != kNoRegister) {
    limit = place.constant_count.value_or(-1);
  } else if (place.is_place() && place.type->kind == Type::Kind::kArray) {
    limit = place.type->length;
    place.type = place.type->element;
  } else {
    place = Pointee(node, Value(place));
  }
  place.count = kNoRegister;
  place.constant_count.reset();
  Term index;
  if (node[1].kind == Kind::kRange) {
    const auto [first, end] = CompileRange(node[1]);
    index = first;
    const Register from = InRegister(first);
    place.count = EmitResult(
        node, {.code = Code::kSliceSize, .a = from, .b = InRegister(end), .limit = limit});
    if (first.is_constant() && end.is_constant()) {
      place.constant_count =
          std::clamp<std::int64_t>(Combine(node, "-", end, first).constant, 0,
                                   kLargestBlock / std::max<std::int64_t>(place.type->size, 1));
    }
    limit = -1;
  } else {
    index = Integer(node[1]);
  }
  place.where = EmitResult(node, {.code = Code::kElement,
                                  .a = place.where,
                                  .b = InRegister(index),
                                  .number = place.type->size,
                                  .limit = limit});
  return place;
}

Term Compiler::CompileField(const Node& node) {
  Term place = Compile(node[0]);
  if (place.type->kind == Type::Kind::kPointer && !place.is_span())
    place = Pointee(node, Value(place));
  if (!place.is_place() || place.type->kind != Type::Kind::kStruct || place.count != kNoRegister) {
    Fail(node[0], fmt::format("expected a struct, but found {}", place.type->name));
  }
  const auto field = std::ranges::find(place.type->fields, node.text, &Type::Field::name);
  if (field == place.type->fields.end()) {
    Fail(node, fmt::format("{} has no field '{}'", place.type->name, node.text),
         Suggestion(node.text, NamesOf(place.type->fields, &Type::Field::name)));
  }
  place.type = field->type;
  place.where =
      EmitResult(node, {.code = Code::kElement, .a = place.where, .number = field->offset});
  return place;
}

Term Compiler::CompileAt(const Node& node) {
  Term place = Compile(node[0]);
  const bool is_address = node[0].kind == Kind::kUnary && node[0].text == "&";
  if ((!place.is_place() && !is_address) || place.remote) {
    Fail(node[0], "'@' follows a place in a window", "declare it with `window NAME: TYPE`");
  }
  if (place.variable >= 0) {
    const Variable& variable = program_.variables[place.variable];
    if (variable.storage != Storage::kRank || (variable.window < 0 && !directing())) {
      Fail(node[0], fmt::format("'{}' is not in a window", variable.name),
           fmt::format("declare it with `window {}: ...`", variable.name));
    }
  }
  place.where =
      EmitResult(node, {.code = Code::kAt, .a = place.where, .b = InRegister(Integer(node[1]))});
  place.remote = !is_address;
  return place;
}

Term Compiler::CompileAlloc(const Node& node) {
  if (stage_ != Stage::kBodies) Fail(node, "only a rank allocates, in its body");
  const bool is_array = node[0].kind == Kind::kArrayType;
  const Type* element = ResolveType(is_array ? node[0][0] : node[0]);
  if (element->HoldsMutex())
    Fail(node[0], "a mutex cannot be allocated", "declare it with `mutex NAME`");
  const Node name{.at = node.at, .text = naming_.empty() ? "a block" : naming_};
  const Register count = InRegister(is_array ? Integer(node[0][1]) : Number(node, 1));
  const int index = AddVariable(name, element, Storage::kHeap);
  program_.variables[index].element_size = is_array ? element->size : 0;
  program_.variables[index].loop = outer_loop_;
  if (node.number != 0) {
    const int window = WindowNamed(node[1] ? node[1] : Node{.at = node.at}, !node[1]);
    program_.variables[index].window = window;
    program_.windows[window].dynamic = true;
  }
  Instruction alloc{.code = Code::kAlloc, .a = count, .number = index, .limit = element->size};
  if (!node.text.empty()) {
    if (in_atomic()) Fail(node, "a block cannot be recycled within `atomic`");
    program_.variables[index].recycled = true;
    Instruction freed = alloc;
    freed.code = Code::kCountFreed;
    const Register blocks = EmitResult(node, freed);
    alloc.b = EmitResult(node, {.code = Code::kChoose,
                                .awaits = cycles_ > 0,
                                .a = InRegister(Number(node, 0)),
                                .b = blocks,
                                .number = AddPhrase({.pieces = {"the freed block"}})});
  }
  return EmitValue(node, types_.PointerTo(element), alloc);
}

void Compiler::RequireLocal(const Term& place) {
  const Variable* variable = place.variable >= 0 ? &program_.variables[place.variable] : nullptr;
  if (place.remote && !directing() && (variable == nullptr || !variable->shared)) {
    Fail(*place.node, "another rank's memory is reached only by one-sided operations",
         "use get, put or an atomic such as fetch(); to compute the rank, write x @ (a + b)");
  }
  if (variable != nullptr && directing() && variable->storage == Storage::kRank &&
      variable->home < 0 && !place.remote) {
    Fail(*place.node, fmt::format("every rank has its own '{}'", variable->name),
         "say whose is meant, with '@ RANK'");
  }
}

void Compiler::Store(const Term& place, const Term& value) {
  if (place.is_span()) {
    Fail(*place.node,
         fmt::format("'=' stores one number or pointer, but this is {}",
                     place.count != kNoRegister ? "a slice" : place.type->name),
         "write: copy DESTINATION <- SOURCE");
  }
  RequireLocal(place);
  Emit(*place.node, {.code = Code::kStore,
                     .scalar = place.type->scalar,
                     .a = place.where,
                     .b = InRegister(Convert(value, place.type))});
}

}  // namespace rmacheck::model
