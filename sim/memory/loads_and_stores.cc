#include "sim/memory/memory.h"

#include "sim/memory/bounds.h"
#include "sim/rma/copies.h"
#include "sim/rma/locks.h"

namespace rmacheck::sim {
namespace {

ByteSet BytesOf(const Event& event) {
  const ByteRange first = CheckedRange(event.address, event.size);
  if (event.repeats == 0) return {first.begin, first.end};
  if (event.repeats < 0 || event.repeats >= std::int64_t{1} << 60 || event.stride < event.size) {
    throw std::invalid_argument("its repeats overlap, or their number is out of range");
  }
  ByteSet bytes = ByteSet(first.begin, first.end).Repeated(event.repeats + 1, event.stride);
  CheckedRange(bytes.begin(), bytes.end() - bytes.begin());
  return bytes;
}

std::uint16_t TraitsOf(Step& step) {
  const Event& event = step.event;
  std::uint16_t traits = event.Has(flag::kPolling) ? trait::kPolling : 0;
  if (event.Has(flag::kAtomic)) traits |= trait::kHardware;
  return step.state.instrumented ? traits | trait::kRecorded : traits;
}

// One thread takes a lock, and those that it starts work under it.
Holds InheritedHolds(const Step& step) {
  Holds holds = step.self.holds;
  if (step.process.open_locks.empty()) return holds;
  for (const RankState& other : step.state.ranks) {
    if (other.place.process != step.process.rank || &other == &step.self) continue;
    for (const Hold* hold = other.holds.get(); hold != nullptr; hold = hold->next.get()) {
      if (step.self.clock.Forces({other.place.rank, hold->since}))
        holds = std::make_shared<const Hold>(Hold{hold->lock, hold->mode, 0, holds, hold->bytes});
    }
  }
  return holds;
}

void BeginAndEnd(Step& step, const Access& access) {
  if (!step.state.HasRecordedThreads(step.process)) {
    step.Begin(access);
    return TouchPrivateCopies(step, access);
  }
  Holds own = std::exchange(step.self.holds, InheritedHolds(step));
  step.Begin(access);
  TouchPrivateCopies(step, access);
  step.Close(step.self.call.completion);
  step.self.holds = std::move(own);
}

}  // namespace

void LoadOrStore(Step& step) {
  const ByteSet bytes = BytesOf(step.event);
  if (bytes.empty() || !CheckBlock(step, bytes)) return;
  if (step.event.Has(flag::kOutside)) return ReportOutside(step, bytes);
  const AccessKind kind{.writes = step.event.op == Op::kStore, .traits = TraitsOf(step)};
  Access access = step.NewAccess(kind, bytes, step.CallCompletion());
  step.process.memory.Locate(step.process.rank, access);
  if (kind.writes) NoteLocalWrite(step, bytes);
  step.driver.Accessing(step, access);
  if (kind.Has(trait::kHardware) && !kind.writes) LoadAtomically(step, access);
  BeginAndEnd(step, access);
  if (kind.Has(trait::kHardware) && kind.writes) StoreAtomically(step, access);
  step.driver.Accessed(step, access);
}

}  // namespace rmacheck::sim
