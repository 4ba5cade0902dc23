#include "models/interpreter/eager_steps.h"

#include <algorithm>

#include "models/interpreter/calls.h"
#include "models/interpreter/moves.h"

namespace rmacheck::model {
namespace {

// They are part of the state.
constexpr std::size_t kMostEagerAccesses = 16;

}  // namespace

bool TakeStepOnGlobals(Interpreter& vm) {
  // So a loop still comes to a move.
  const auto is_repeated = [&](const EagerAtomic& eager) {
    return eager.label == vm.label && eager.issued.rank == vm.current;
  };
  if (!vm.model.in_bodies() || vm.in_step || vm.self().stepping || vm.context.fair ||
      vm.instruction().awaits || !vm.assumptions.is_eager(vm.label) ||
      std::ranges::any_of(vm.model.eager_atomics, is_repeated))
    return TakeStep(vm);
  vm.in_step = true;
  vm.eager_step = vm.label;
  NoteUngrantedLocks(vm, 0);
  vm.monitor.TookAlong(vm.model.ClockOf(vm.current));
  return true;
}

void CheckEagerSteps(Interpreter& vm, const Span& span, bool writes) {
  std::size_t own = 0;
  for (const EagerAtomic& eager : vm.model.eager_atomics) {
    if (eager.issued.rank == vm.current) {
      own += eager.label == vm.eager_step ? 1 : 0;
    } else if (span.start.arena == vm.director && (writes || eager.has_changed) &&
               eager.target.Overlaps(span) &&
               !vm.model.ClockOf(vm.current).Observes(eager.issued)) {
      vm.assumptions.NoteRace(eager.label);
    }
  }
  if (!vm.eager_step) return;
  const Variable& variable = vm.program.variables[vm.BlockOf(span.start).variable];
  if (variable.storage != Storage::kGlobal || own == kMostEagerAccesses)
    vm.assumptions.NoteRace(*vm.eager_step);
  // Others learn of it by the actor's next call.
  vm.model.eager_atomics.push_back({.label = *vm.eager_step,
                                    .issued = {vm.current, vm.state.ranks[vm.current].tick + 1},
                                    .target = span,
                                    .has_changed = writes});
}

}  // namespace rmacheck::model
