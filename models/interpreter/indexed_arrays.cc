#include "models/interpreter/indexed_arrays.h"

#include <algorithm>

namespace rmacheck::model {
namespace {

const Indexing& IndexingAt(Interpreter& vm, Pointer pointer) {
  return vm.symmetry.IndexingOf(vm.BlockOf(pointer).variable);
}

void Dissolve(Interpreter& vm, Pointer element) {
  vm.symmetry.Plain({IndexingAt(vm, element).ActorAt(element.offset), Tag::kActor}, vm.site());
}

}  // namespace

std::optional<Pointer> ElementOfActor(Interpreter& vm, Pointer array, const Instruction& indexing,
                                      Rank actor) {
  const Role& role = vm.symmetry.RoleOf(actor);
  const Team* team = role.team < 0 ? nullptr : &vm.program.teams[role.team];
  const Rank count = team != nullptr ? team->size : vm.program.info.ranks;
  const int index = vm.BlockOf(array).variable;
  const Variable& variable = vm.program.variables[index];
  const std::int64_t row = indexing.number * count;
  if (array.by_actor || indexing.limit != count || row == 0 || array.offset % row != 0 ||
      variable.size % row != 0 || variable.storage == Storage::kHeap || variable.holds_mutex ||
      vm.program.casts_pointers || (team != nullptr && team->end_rank - team->first_rank > 1) ||
      !vm.symmetry.Index(index, {actor - role.index, count, indexing.number}))
    return std::nullopt;
  array.offset += role.index * indexing.number;
  array.by_actor = true;
  return array;
}

void RequireRenamable(Interpreter& vm, Pointer pointer, ByteRange bytes, bool alike) {
  const Indexing& indexing = IndexingAt(vm, pointer);
  if (indexing.stride == 0) return;
  if (pointer.by_actor) {
    const std::int64_t begin = pointer.offset - pointer.offset % indexing.stride;
    if (bytes.begin < begin || bytes.end > begin + indexing.stride) Dissolve(vm, pointer);
    return;
  }
  const std::int64_t row = indexing.stride * indexing.count;
  if (alike && bytes.begin % row == 0 && bytes.end % row == 0) return;
  indexing.ForEachElement({std::max<std::int64_t>(bytes.begin, 0),
                           std::min<std::int64_t>(bytes.end, vm.BlockOf(pointer).size)},
                          [&](ByteRange, Rank actor) { vm.symmetry.SetApart(actor, vm.site()); });
}

void RequireComparable(Interpreter& vm, Operation operation, Pointer a, Pointer b) {
  const bool is_equality = operation == Operation::kEqual || operation == Operation::kUnequal;
  if (!is_equality || (a.by_actor != b.by_actor && a.arena == b.arena && a.slot == b.slot))
    Dissolve(vm, a.by_actor ? a : b);
}

}  // namespace rmacheck::model
