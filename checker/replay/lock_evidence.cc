#include "checker/replay/lock_evidence.h"

#include <set>
#include <vector>

#include "checker/replay/replayer.h"
#include "checker/replay/written_bytes.h"
#include "sim/order/protection.h"
#include "sim/rma/grants.h"
#include "sim/rma/locks.h"

namespace rmacheck::replay {

namespace {

bool IsAskingForLock(const RankState& rank) {
  const Op op = rank.place.op;
  const bool inside = rank.tick == EnterTick(rank.place.index);
  return inside && Locks(op);
}

}  // namespace

// In a run that hung, a lock that was asked for may be held though no call has proved it.
void Replayer::WaitForFreeLock(const Window& window, Member origin, Member target,
                               Wait& wait) const {
  if (!wait.complete()) return;
  const LockMode mode = EpochFor(window.sides[origin], target)->mode;
  const CallInstance& mine = EpochFor(window.sides[origin], target)->opened;
  const bool asking = IsAskingForLock(state_.ranks[mine.rank]);
  for (Member other = 0; other < std::ssize(window.sides); ++other) {
    const LockEpoch* epoch = EpochFor(window.sides[other], target);
    if (other == origin || epoch == nullptr || epoch->nocheck || !Excludes(mode, epoch->mode))
      continue;
    const RankState& rank = state_.ranks[epoch->opened.rank];
    if (IsAskingForLock(rank) && rank.place.SameCall(epoch->opened)) continue;
    // Of two whose locks both returned, at most one has it. Take it to be the first.
    if (asking || epoch->opened.serial < mine.serial) wait.For(epoch->opened.rank);
  }
}

// The locks that a rank has while it waits may be part of a deadlock in another schedule.
void Replayer::MayBlock(sim::Step& step, std::optional<LockName> wanted) {
  const std::vector<OpenLock>& open = step.process.open_locks;
  if (open.empty()) return;
  CompletionGroup completion = step.state.OpenCompletion();
  // A chain of locks is noted link by link, so that taking n of them costs n and not n squared.
  for (auto held = wanted ? open.end() - 1 : open.begin(); held != open.end(); ++held) {
    const Window& window = step.state.windows.at(held->lock.window);
    Access access = step.NewAccess({.role = Role::kHoldAndWait,
                                    .writes = held->mode == LockMode::kExclusive,
                                    .lock = held->mode,
                                    .object = held->lock.window,
                                    .target = held->lock.target},
                                   MembersOf(window, held->lock.target), completion);
    access.space = window.epochs;
    access.epoch = held->opening;
    step.observer.HeldWhileWaiting(held->lock, wanted);
    step.Begin(access);
  }
  step.Close(completion);
}

void Replayer::Holding(sim::Step& step, const WindowView& view, Member target) {
  const LockEpoch& epoch = *EpochFor(view.side, target);
  step.self.holds = std::make_shared<const Hold>(
      Hold{{view.id, target}, epoch.mode, step.self.tick, step.self.holds});
  if (state_.has_accesses || epoch.watched || !IsDirect(view.window, view.member, target)) return;
  AssumeRead(With(step), view.id, target,
             ExcludedWriters(With(step), {view.id, target}, epoch.mode));
}

void Replayer::Releasing(sim::Step& step, const WindowView& view, Member target, bool held) {
  WindowEvidence& window = With(step).EvidenceOf(view.id);
  Writes& writes = window.members[view.member].writes[target];
  if (held) {
    const Clock& clock = step.self.clock;
    const OriginTargetState& link = view.side.links[target];
    const LockEpoch& epoch = *EpochFor(view.side, target);
    const bool direct = IsDirect(view.window, view.member, target);
    PastUnlocks& past = window.members[target].unlocks.of(epoch.mode);
    if (direct || writes.any) past.of_writers.Add(clock);
    if (direct) {
      past.direct.Join(clock);
      past.direct_time = state_.calls;
      window.unwatched |= !epoch.watched;
      if (window.shared) window.LatestArrivalAt(target) = state_.calls;
    }
    const bool one_holder = !step.process.threaded ||
                            (!state_.has_accesses && link.known && link.knower == step.rank());
    LockHistory& history = view.window.sides[target].lock.history.of(epoch.mode);
    if (link.granted < step.self.tick && one_holder)
      history.holds[step.rank()] = {link.granted, clock};
    if (writes.any && evidence_.premises.follows_values)
      PublishChanges(With(step), view, target, epoch.mode, writes.changed);
    Holds& holds = (link.known ? state_.ranks[link.knower] : step.self).holds;
    holds = Without(holds, {view.id, target});
  }
  writes.any = false;
  writes.changed.clear();
}

bool GrantIfFree(sim::Step& step, ContextId id, Member origin, Member target) {
  Wait wait(step.driver, false, false);
  WaitForGrant(step.state.windows.at(id), origin, target, wait);
  if (!wait.settled()) Grant(step, id, origin, target);
  return !wait.settled();
}

void StartBacklogs(sim::Step& step) {
  for (auto& [id, window] : step.state.windows) {
    for (Member target = 0; target < std::ssize(window.sides); ++target) {
      Lock& lock = window.sides[target].lock;
      if (lock.waiting.empty()) continue;
      // Any of them could be next, so each is granted as if the others were not.
      const auto [mode, holders] = std::pair(lock.mode, lock.holders);
      for (const Member origin : std::set(lock.waiting)) {
        GrantIfFree(step, id, origin, target);
        lock.mode = mode;
        lock.holders = holders;
      }
    }
  }
}

bool IsOrderedByEntry(const State& state, const Evidence& evidence, const Event& event) {
  return Unlocks(event.op) && event.entered != 0 &&
         !evidence.premises.IsLate(event.rank, state.ranks[event.rank].place.index);
}

Clock ExcludedWriters(const Step& step, LockName lock, LockMode mode) {
  Clock unlocks;
  step.EvidenceOf(lock.window)
      .members[lock.target]
      .unlocks.ForEachExcluded(
          mode, [&](const PastUnlocks& past) { unlocks.Join(past.of_writers.clock()); });
  return unlocks;
}

void LearnOfStores(const Step& step, Values& values, const Access& fetch, bool contradicted,
                   std::int64_t touched, Clock& learned) {
  const AccessKind& kind = fetch.kind;
  if (!step.state.windows.contains(kind.object) || step.state.has_accesses) return;
  const WindowEvidence& window = step.EvidenceOf(kind.object);
  const MemberEvidence& owner = window.members[kind.target];
  bool recorded = false;
  values.issues.ForEachIn(fetch.bytes, [&](std::int64_t, const Cell& cell) {
    recorded |= cell.stored;
    if (cell.stored && kind.Has(trait::kAtomic)) learned.Join(cell.all_updates);
  });
  // Only a value that has changed is evidence of a store that was not recorded.
  const auto is_assumed = [&] {
    return contradicted || (window.unwatched && step.evidence.Assumes(Doubt::kUnrecordedAccess));
  };
  bool under_lock = false;
  owner.unlocks.ForEachExcluded(ModeOf(fetch), [&](const PastUnlocks& past) {
    if (past.direct_time == 0 || past.direct_time < touched) return;
    if (recorded || is_assumed()) learned.Join(past.direct);
    under_lock = true;
  });
  // Another PE may have stored through shmem_ptr.
  if (IsShmem(fetch.place.form) && kind.Has(trait::kAtomic) && !step.state.instrumented) {
    for (const Rank other : step.state.processes[kind.target].pe.pointed_at_by) {
      if (step.evidence.Assumes(Doubt::kUnrecordedAccess))
        learned.Join(step.state.ranks[other].clock);
    }
  }
  if (contradicted && !under_lock)
    learned.Join(
        step.state.ranks[step.state.windows.at(kind.object).sides[kind.target].rank].clock);
  if ((contradicted || kind.Has(trait::kAtomic)) && is_assumed())
    learned.Join(window.shared ? window.shared_activity.clock() : owner.synced);
}

}  // namespace rmacheck::replay
