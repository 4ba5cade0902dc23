// The order that a recorded load brings, although its value is not recorded (rules 17 and 22).

#include "checker/replay/lock_evidence.h"
#include "checker/replay/replayer.h"
#include "checker/replay/written_bytes.h"
#include "sim/core/hash.h"
#include "sim/rma/grants.h"
#include "sim/rma/one_sided.h"

namespace rmacheck::replay {

namespace {

bool IsLoadOfWord(const Event& event) {
  return event.op == Op::kLoad && event.repeats == 0 && event.size <= kMaxValueBytes;
}

bool Contains(const Window& window, const WindowMember& side, const Access& access) {
  return window.shared() ? access.space == window.shared_memory
         : window.symmetric() && access.space < std::ssize(window.sides)
             ? Exposes(window.sides[access.space], access.bytes)
             : access.space == side.rank && Exposes(side, access.bytes);
}

// Calls visit(loan, window) for those of the calling rank's windows that the access reaches.
template <typename Visit>
void ForEachWindowOf(const Step& step, const Access& access, const Visit& visit) {
  for (const Loan& loan : step.process.memory.loans) {
    Window& window = step.state.windows.at(loan.window);
    if (Contains(window, window.sides[loan.member], access)) visit(loan, window);
  }
}

template <typename Visit>
void ForEachIssue(const Step& step, const Access& load, const Visit& visit) {
  const auto values = step.evidence.values.find(load.space);
  if (values == step.evidence.values.end()) return;
  values->second.issues.ForEachIn(load.bytes, [&](std::int64_t, const Cell& cell) { visit(cell); });
}

bool ReadsUnorderedWrite(const Step& step, const Access& load) {
  bool unordered = false;
  ForEachIssue(step, load, [&](const Cell& cell) {
    unordered = unordered || !step.self.clock.Includes(cell.all_updates, step.state.actors());
  });
  return unordered;
}

void LearnFromCells(const Step& step, const Access& load, LockMode mode) {
  std::uint64_t writers = 0;
  if (const auto values = step.evidence.values.find(load.space);
      values != step.evidence.values.end()) {
    ForEachHistory(values->second, load.bytes, [&](const Cell& cell) {
      step.self.clock.Join(cell.exclusive_unlocks);
      if (mode == LockMode::kExclusive) step.self.clock.Join(cell.shared_unlocks);
      if (cell.writers != 0) writers = Hash(writers, cell.writers);
    });
  }
  if (step.evidence.premises.fetches_bind) step.observer.Fetched(load.place, {writers});
}

// A load under a lock comes after the excluded epochs whose data it reads.
void LearnUnderLocks(const Step& step, const Access& load) {
  std::optional<bool> unordered;
  for (const OpenLock& open : step.process.open_locks) {
    Window& window = step.state.windows.at(open.lock.window);
    if (window.symmetric()) {
      if (!unordered) unordered = ReadsUnorderedWrite(step, load);
      if (*unordered)
        step.self.clock.Join(step.state.shmem.locks[open.lock.target].history.unlocks.clock());
      continue;
    }
    const Member member = step.state.context(open.lock.window).group->MemberOf(step.process.rank);
    WindowMember& side = window.sides[member];
    for (const auto& [target, link] : side.links) {
      const bool named = open.lock.target == kAllMembers || open.lock.target == target;
      if (!named || !link.known || !IsDirect(window, member, target)) continue;
      if (!window.shared() && Contains(window, side, load)) {
        LearnFromCells(step, load, open.mode);
        continue;
      }
      // Any lock may guard shared memory, or another window's.
      const Clock writers = ExcludedWriters(step, {open.lock.window, target}, open.mode);
      if (writers.empty()) continue;
      if (!unordered) unordered = ReadsUnorderedWrite(step, load);
      if (*unordered) step.self.clock.Join(writers);
    }
  }
}

// A load's value is not recorded, so in another schedule it has to follow the same writes.
void TellWriters(const Step& step, const Access& load) {
  std::uint64_t writers = 0;
  ForEachIssue(step, load, [&](const Cell& cell) { writers = Hash(writers, cell.writers); });
  step.observer.Fetched(load.place, {writers});
}

// A write that a load polls for has begun, though no call has had to wait for its lock yet.
void GrantWritersOf(Step step, const Access& load) {
  ForEachWindowOf(step, load, [&](const Loan& loan, const Window& window) {
    const MemberRange targets = window.shared()
                                    ? MemberRange{0, static_cast<Member>(window.sides.size())}
                                    : MemberRange{loan.member, loan.member + 1};
    for (Member target = targets.begin; target < targets.end; ++target) {
      for (const Member origin : std::set(window.sides[target].lock.waiting)) {
        const auto writes_it = [&](Transfer transfer) {
          Resolve(step.state, window, transfer);
          return transfer.access.kind.writes && FindOverlap(transfer.access.bytes, load.bytes);
        };
        if (std::ranges::any_of(window.sides[origin].links.at(target).backlog, writes_it))
          GrantIfFree(step, loan.window, origin, target);
      }
    }
  });
}

// A load that waits for a value sees the writes to its word issued so far. True if there are any.
bool LearnByPolling(Step step, const Access& load) {
  bool written = false;
  ForEachIssue(step, load, [&](const Cell& cell) {
    written = written || !step.self.clock.Includes(cell.all_updates, step.state.actors());
    step.self.clock.Join(cell.updates);
    AcquireAtNextFence(step, cell.all_updates);
  });
  step.observer.Polled(load, IsKnownToPoll(step.evidence.premises, step.event));
  return written;
}

std::uint16_t PollingTraits(const Step& step) {
  if (!IsLoadOfWord(step.event)) return 0;
  if (IsKnownToPoll(step.evidence.premises, step.event)) return trait::kPolling;
  const bool is_volatile = step.event.Has(flag::kVolatile);
  if ((!is_volatile && !step.self.fences.after_sync) || !step.evidence.Assumes(Doubt::kUnseenLoop))
    return 0;
  return is_volatile ? trait::kPolling : trait::kAfterSync;
}

bool Polls(const Access& load) { return load.kind.Has(trait::kPolling | trait::kAfterSync); }

}  // namespace

void Replayer::Accessing(sim::Step& step, Access& access) {
  if (access.kind.writes) return ForgetValues(evidence_, access.space, access.bytes);
  if (!state_.instrumented) return;
  access.kind.traits |= PollingTraits(With(step));
  if (Polls(access)) GrantWritersOf(With(step), access);
  LearnUnderLocks(With(step), access);
}

void Replayer::Accessed(sim::Step& step, const Access& access) {
  if (!state_.instrumented) return;
  const bool atomic = access.kind.Has(trait::kHardware);
  if (access.kind.writes) {
    bool in_window = false;
    ForEachWindowOf(With(step), access, [&](const Loan&, const Window&) { in_window = true; });
    const bool releases = atomic && !step.event.Has(flag::kRelaxed);
    if (in_window) NoteIssue(With(step), access, releases ? step.self.clock : ReleasedBy(step));
    return;
  }
  if (!evidence_.premises.fetches_bind) TellWriters(With(step), access);
  const bool saw_write = Polls(access) && LearnByPolling(With(step), access);
  ContinueWaitLoop(With(step));
  if (IsLoadOfWord(step.event) && !atomic)
    NoteLoadOfWord(With(step), saw_write && step.event.Has(flag::kPolling));
}

}  // namespace rmacheck::replay
