#include "sim/order/fences.h"

#include "sim/core/hash.h"
#include "sim/core/step.h"
#include "sim/rma/copies.h"

namespace rmacheck::sim {
namespace {

std::int64_t SignalOf(const Access& atomic) {
  return static_cast<std::int64_t>(Hash('a', atomic.space, atomic.bytes.begin()));
}

void Acquire(Step& step, const Clock& released) {
  step.self.clock.Join(released);
  RefreshSharedCopies(step);
}

}  // namespace

void PassFence(Step& step) {
  const Event& event = step.event;
  if (FamilyOf(event.op) == Family::kMemory) return;
  Fences& fences = step.self.fences;
  fences.after_sync =
      event.op == Op::kAcquireFence || (event.op == Op::kWinSync && event.Has(flag::kWatched));
  if (event.op != Op::kAcquireFence) fences.latest_release = step.self.tick + 1;
  if (event.op == Op::kReleaseFence) return PublishSharedStores(step);
  if (event.op == Op::kAcquireFence) Acquire(step, fences.unacquired);
  step.self.clock.Join(fences.unacquired);
  fences.unacquired.Clear();
}

Clock ReleasedBy(const Step& step) {
  Clock released = step.self.clock;
  released.Advance(step.self.fences.latest_release);
  return released;
}

void AcquireAtNextFence(Step& step, const Clock& released) {
  // The fences of a loop that polls are recorded as one, before the loads that are not atomic.
  if (step.self.fences.after_sync && !step.event.Has(flag::kAtomic)) return Acquire(step, released);
  step.self.fences.unacquired.Join(released);
}

void StoreAtomically(Step& step, const Access& store) {
  Clock& signal = step.state.signals[SignalOf(store)];
  if (step.event.Has(flag::kRelaxed)) return signal.Join(ReleasedBy(step));
  PublishSharedStores(step);
  signal.Join(step.self.clock);
}

void LoadAtomically(Step& step, const Access& load) {
  const auto signal = step.state.signals.find(SignalOf(load));
  if (signal == step.state.signals.end()) return;
  step.event.Has(flag::kRelaxed) ? AcquireAtNextFence(step, signal->second)
                                 : Acquire(step, signal->second);
}

}  // namespace rmacheck::sim
