#include "models/interpreter/eager_atomics.h"

#include <algorithm>

#include "models/interpreter/memory.h"
#include "models/interpreter/moves.h"

namespace rmacheck::model {
namespace {

void RequireNoRace(Interpreter& vm, const EagerAtomic& eager, const Pending& other) {
  if ((!eager.has_changed && !other.access.kind.writes) || !eager.target.Overlaps(other.target))
    return;
  const std::pair focus(vm.current, vm.label);
  const bool had_to_wait = vm.program.code[other.label].awaits &&
                           other.target.start.offset == eager.target.start.offset &&
                           other.target.scalar == eager.target.scalar &&
                           !WouldEndWait(vm, other, eager.old);
  vm.Focus(focus.first, focus.second);
  if (!had_to_wait) vm.assumptions.NoteRace(eager.label);
}

// Its rank has gone straight into a flush, so nobody can know of its issue before it has landed.
bool IsDue(Interpreter& vm, std::size_t position) {
  const Pending& pending = vm.pending[position];
  const Actor& origin = vm.actors[pending.origin()];
  if (origin.blocked_by != pending.id || !vm.assumptions.is_eager(pending.label) ||
      !IsPassiveTarget(origin.call.op) || pending.target.count() != 1 ||
      pending.access.place.index + 1 != vm.state.ranks[pending.origin()].place.index ||
      vm.assumptions.of(vm.BlockOf(pending.target.start).variable).polled ||
      MustWait(vm, position, 0))
    return false;
  vm.Focus(pending.origin(), pending.label);
  return !vm.instruction().awaits || WouldEndWait(vm, pending, Peek(vm, pending.target));
}

// Whatever could overtake the earlier of two like ones could overtake the later.
void Keep(std::vector<EagerAtomic>& kept, EagerAtomic eager) {
  std::erase_if(kept, [&](const EagerAtomic& other) {
    return other.label == eager.label && other.issued.rank == eager.issued.rank &&
           other.target.start.value().bits == eager.target.start.value().bits &&
           other.has_changed == eager.has_changed && other.old.bits == eager.old.bits;
  });
  kept.push_back(std::move(eager));
}

}  // namespace

bool LandEagerly(Interpreter& vm) {
  for (std::size_t position = 0; position < vm.pending.size(); ++position) {
    if (!IsDue(vm, position)) continue;
    Pending& pending = vm.pending[position];
    FollowEagerWrites(vm, pending);
    EagerAtomic eager{.label = pending.label,
                      .issued = sim::EntryOf(pending.access.place),
                      .target = pending.target.Element(0),
                      .old = Peek(vm, pending.target.Element(0)),
                      .past = pending.past};
    Land(vm, position, 0, false);
    const Value now = Peek(vm, eager.target);
    eager.has_changed = now.bits != eager.old.bits || now.tag != eager.old.tag;
    eager.past.Observe(eager.issued);
    const Pointer place = eager.target.start;
    vm.monitor.TookAlong(eager.past);
    Depend(vm, {place.arena,
                place.slot,
                {place.offset, place.offset + eager.target.size},
                eager.has_changed});
    for (const Pending& other : vm.pending) {
      if (other.unlanded == 0) continue;
      // Fairness depends on the states in which a wait cannot end.
      if (vm.context.fair && eager.has_changed && eager.target.Overlaps(other.target))
        vm.assumptions.NoteRace(eager.label);
      RequireNoRace(vm, eager, other);
    }
    if (!eager.has_changed) eager.past.Clear();
    Keep(vm.model.eager_atomics, std::move(eager));
    return true;
  }
  return false;
}

void CheckEagerAtomics(Interpreter& vm, const Pending& pending) {
  for (const EagerAtomic& eager : vm.model.eager_atomics) {
    if (eager.issued.rank != pending.origin() && !pending.past.Observes(eager.issued))
      RequireNoRace(vm, eager, pending);
  }
}

void FollowEagerWrites(Interpreter& vm, Pending& pending) {
  if (!vm.program.code[pending.label].awaits) return;
  for (const EagerAtomic& eager : vm.model.eager_atomics) {
    if (!eager.has_changed || !eager.target.Overlaps(pending.target)) continue;
    pending.past.Join(eager.past, sim::Order::kLucky);
    vm.machine.Observe(pending.origin(), eager.past);
  }
}

}  // namespace rmacheck::model
