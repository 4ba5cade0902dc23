#include "sim/loads_and_stores.h"

#include <algorithm>

#include "sim/copies.h"
#include "sim/grants.h"
#include "sim/hash.h"
#include "sim/locks.h"
#include "sim/one_sided.h"
#include "sim/written_bytes.h"

namespace rmacheck::sim {
namespace {

ByteSet BytesOf(const Event& event) {
  const ByteRange first = CheckedRange(event.address, event.size);
  if (event.count == 0) return {first.begin, first.end};
  if (event.count < 0 || event.count >= std::int64_t{1} << 60 || event.unit < event.size) {
    throw std::invalid_argument("its repeats overlap, or their number is out of range");
  }
  ByteSet bytes = ByteSet(first.begin, first.end).Repeated(event.count + 1, event.unit);
  CheckedRange(bytes.begin(), bytes.end() - bytes.begin());
  return bytes;
}

bool IsLoadOfWord(const Event& event) {
  return event.op == Op::kLoad && event.count == 0 && event.size <= kMaxValueBytes;
}

std::uint16_t TraitsOf(Step& step) {
  const Event& event = step.event;
  std::uint16_t traits = event.Has(flag::kPolling) ? trait::kPolling : 0;
  if (event.Has(flag::kAtomic)) traits |= trait::kHardware;
  if (!step.state.instrumented) return traits;
  traits |= trait::kRecorded;
  if (!IsLoadOfWord(event)) return traits;
  if (IsKnownToPoll(step.state, event)) return traits | trait::kPolling;
  const bool may_poll = event.Has(flag::kVolatile) || step.self.fences.after_sync;
  if (!may_poll || !step.state.Assumes(Doubt::kUnseenLoop)) return traits;
  return traits | (event.Has(flag::kVolatile) ? trait::kPolling : trait::kAfterSync);
}

bool Contains(const Window& window, const Side& side, const Access& access) {
  return window.shared() ? access.space == window.shared_memory
                         : access.space == side.rank && Exposes(side, access.bytes);
}

// Calls visit(loan, window) for those of the calling rank's windows that the access reaches.
template <typename Visit>
void ForEachWindowOf(Step& step, const Access& access, const Visit& visit) {
  for (const Loan& loan : step.process.memory.loans) {
    Window& window = step.state.windows.at(loan.window);
    if (Contains(window, window.sides[loan.member], access)) visit(loan, window);
  }
}

template <typename Visit>
void ForEachIssue(State& state, const Access& load, const Visit& visit) {
  const auto values = state.values.find(load.space);
  if (values == state.values.end()) return;
  values->second.issues.ForEachIn(load.bytes, [&](std::int64_t, const Cell& cell) { visit(cell); });
}

bool ReadsUnorderedWrite(Step& step, const Access& load) {
  bool unordered = false;
  ForEachIssue(step.state, load, [&](const Cell& cell) {
    unordered = unordered || !step.self.clock.Includes(cell.all_updates, step.state.actors());
  });
  return unordered;
}

void LearnFromCells(Step& step, const Access& load, LockMode mode) {
  std::uint64_t writers = 0;
  if (const auto values = step.state.values.find(load.space); values != step.state.values.end()) {
    ForEachHistory(values->second, load.bytes, [&](const Cell& cell) {
      step.self.clock.Join(cell.exclusive_unlocks);
      if (mode == LockMode::kExclusive) step.self.clock.Join(cell.shared_unlocks);
      if (cell.writers != 0) writers = Hash(writers, cell.writers);
    });
  }
  if (step.state.premises.fetches_bind) step.observer.Fetched(load.place, {writers});
}

// A load under a lock comes after the excluded epochs whose data it reads.
void LearnUnderLocks(Step& step, const Access& load) {
  std::optional<bool> unordered;
  for (const OpenLock& open : step.process.open_locks) {
    Window& window = step.state.windows.at(open.lock.window);
    const Member member = step.state.context(open.lock.window).group->MemberOf(step.process.rank);
    Side& side = window.sides[member];
    for (const auto& [target, link] : side.links) {
      const bool named = open.lock.target == kAllMembers || open.lock.target == target;
      if (!named || !link.known || !IsDirect(window, member, target)) continue;
      if (!window.shared() && Contains(window, side, load)) {
        LearnFromCells(step, load, open.mode);
        continue;
      }
      // Any lock may guard shared memory, or another window's.
      const Clock writers = ExcludedWriters(window.sides[target].lock, open.mode);
      if (writers.empty()) continue;
      if (!unordered) unordered = ReadsUnorderedWrite(step, load);
      if (*unordered) step.self.clock.Join(writers);
    }
  }
}

// A load's value is not recorded, so in another schedule it has to follow the same writes.
void TellWriters(Step& step, const Access& load) {
  std::uint64_t writers = 0;
  ForEachIssue(step.state, load, [&](const Cell& cell) { writers = Hash(writers, cell.writers); });
  step.observer.Fetched(load.place, {writers});
}

// A write that a load polls for has begun, though no call has had to wait for its lock yet.
void GrantWritersOf(Step& step, const Access& load) {
  ForEachWindowOf(step, load, [&](const Loan& loan, const Window& window) {
    const MemberRange targets = window.shared()
                                    ? MemberRange{0, static_cast<Member>(window.sides.size())}
                                    : MemberRange{loan.member, loan.member + 1};
    for (Member target = targets.begin; target < targets.end; ++target) {
      for (const Member origin : std::set(window.sides[target].lock.waiting)) {
        const auto writes_it = [&](Transfer transfer) {
          Resolve(step.state, window, transfer);
          return transfer.access.manner.writes && FindOverlap(transfer.access.bytes, load.bytes);
        };
        if (std::ranges::any_of(window.sides[origin].links.at(target).backlog, writes_it))
          GrantIfFree(step, loan.window, origin, target);
      }
    }
  });
}

// A load that waits for a value sees the writes to its word issued so far. True if there are any.
bool LearnByPolling(Step& step, const Access& load) {
  bool written = false;
  ForEachIssue(step.state, load, [&](const Cell& cell) {
    written = written || !step.self.clock.Includes(cell.all_updates, step.state.actors());
    step.self.clock.Join(cell.updates);
    AcquireAtNextFence(step, cell.all_updates);
  });
  step.observer.Polled(load, IsKnownToPoll(step.state, step.event));
  return written;
}

// One thread takes a lock, and those that it starts work under it.
Holds InheritedHolds(const Step& step) {
  Holds holds = step.self.holds;
  if (step.process.open_locks.empty()) return holds;
  for (const RankState& other : step.state.ranks) {
    if (other.place.process != step.process.rank || &other == &step.self) continue;
    for (const Hold* hold = other.holds.get(); hold != nullptr; hold = hold->next.get()) {
      if (step.self.clock.Forces({other.place.rank, hold->since}))
        holds = std::make_shared<const Hold>(Hold{hold->lock, hold->mode, 0, holds});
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
  step.Close(step.self.call.channel);
  step.self.holds = std::move(own);
}

void Store(Step& step, const Access& store) {
  ForgetValues(step.state, store.space, store.bytes);
  BeginAndEnd(step, store);
  if (store.manner.Has(trait::kHardware)) StoreAtomically(step, store);
  if (!step.state.instrumented) return;
  bool in_window = false;
  ForEachWindowOf(step, store, [&](const Loan&, const Window&) { in_window = true; });
  const bool releases = store.manner.Has(trait::kHardware) && !step.event.Has(flag::kRelaxed);
  if (in_window) NoteIssue(step.state, store, releases ? step.self.clock : ReleasedBy(step));
}

void Load(Step& step, const Access& load) {
  const bool recorded = step.state.instrumented;
  const bool polls = recorded && load.manner.Has(trait::kPolling | trait::kAfterSync);
  if (polls) GrantWritersOf(step, load);
  if (recorded) LearnUnderLocks(step, load);
  if (load.manner.Has(trait::kHardware)) LoadAtomically(step, load);
  BeginAndEnd(step, load);
  if (!recorded) return;
  if (!step.state.premises.fetches_bind) TellWriters(step, load);
  const bool saw_write = polls && LearnByPolling(step, load);
  ContinueWaitLoop(step);
  if (IsLoadOfWord(step.event) && !load.manner.Has(trait::kHardware))
    NoteLoadOfWord(step, saw_write && step.event.Has(flag::kPolling));
}

}  // namespace

void LoadOrStore(Step& step) {
  const ByteSet bytes = BytesOf(step.event);
  if (bytes.empty() || !CheckBlock(step, bytes)) return;
  const Manner manner{.writes = step.event.op == Op::kStore, .traits = TraitsOf(step)};
  Access access = step.NewAccess(manner, bytes, step.CallChannel());
  step.process.memory.Locate(step.process.rank, access);
  if (!manner.writes) return Load(step, access);
  NoteLocalWrite(step, bytes);
  Store(step, access);
}

}  // namespace rmacheck::sim
