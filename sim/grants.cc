#include "sim/grants.h"

#include <algorithm>

#include "sim/locks.h"
#include "sim/one_sided.h"
#include "sim/written_bytes.h"

namespace rmacheck::sim {
namespace {

LockHistory& HistoryOf(Lock& lock, LockMode mode) {
  return mode == LockMode::kExclusive ? lock.exclusive : lock.shared;
}

// Calls visit(history) for the modes that `mode` excludes.
template <typename LockType, typename Visit>
void ForEachExcluded(LockType& lock, LockMode mode, const Visit& visit) {
  if (Excludes(mode, LockMode::kExclusive)) visit(lock.exclusive);
  if (Excludes(mode, LockMode::kShared)) visit(lock.shared);
}

bool IsAskingForLock(const RankState& rank) {
  const Op op = rank.place.op;
  const bool inside = rank.tick == EnterTick(rank.place.index);
  return inside && (op == Op::kWinLock || op == Op::kWinLockAll);
}

// In a run that hung, a lock that was asked for may be held though no call has proved it.
void WaitForUnprovenHolders(const State& state, const Window& window, Member origin, Member target,
                            LockMode mode, Wait& wait) {
  const Place& mine = EpochFor(window.sides[origin], target)->opened;
  const bool asking = IsAskingForLock(state.ranks[mine.rank]);
  for (Member other = 0; other < std::ssize(window.sides); ++other) {
    const LockEpoch* epoch = EpochFor(window.sides[other], target);
    if (other == origin || epoch == nullptr || epoch->nocheck || !Excludes(mode, epoch->mode))
      continue;
    const RankState& rank = state.ranks[epoch->opened.rank];
    if (IsAskingForLock(rank) && rank.place.SameCall(epoch->opened)) continue;
    // Of two whose locks both returned, at most one has it. Take it to be the first.
    if (asking || epoch->opened.serial < mine.serial) wait.For(epoch->opened.rank);
  }
}

Holds Without(const Holds& holds, LockName lock) {
  std::vector<const Hold*> above;
  const Hold* hold = holds.get();
  for (; hold != nullptr && hold->lock != lock; hold = hold->next.get()) above.push_back(hold);
  if (hold == nullptr) return holds;
  Holds rest = hold->next;
  for (auto kept = above.rbegin(); kept != above.rend(); ++kept) {
    rest = std::make_shared<const Hold>(Hold{(*kept)->lock, (*kept)->mode, (*kept)->since, rest});
  }
  return rest;
}

// A compare-and-swap that failed leaves nothing for a later epoch to read.
bool LeavesData(const Transfer& transfer) {
  const bool failed = transfer.access.place.op == Op::kCompareAndSwap && transfer.fetched &&
                      transfer.compare && transfer.fetched != transfer.compare;
  return transfer.access.manner.writes && !failed;
}

void NoteWhatReleaseForces(Step& step, const WindowView& view, Member target,
                           LockHistory& history) {
  const Clock& clock = step.self.clock;
  const Link& link = view.side.links[target];
  const LockEpoch& epoch = *EpochFor(view.side, target);
  const bool direct = IsDirect(view.window, view.member, target);
  if (direct || link.wrote) history.writers_unlocks.Add(clock);
  if (direct) {
    history.direct_unlocks.Join(clock);
    history.direct_unlock_time = step.state.calls;
    view.window.unwatched |= !epoch.watched;
    if (view.window.shared()) NoteArrival(step.state, view.window, target);
  }
  const bool one_holder = !step.process.threaded || (step.state.HasRecordedThreads(step.process) &&
                                                     link.known && link.knower == step.rank());
  if (link.granted < step.self.tick && one_holder) {
    history.holds[step.rank()] = {link.granted, clock};
  }
  PublishChanges(step, view, target, epoch.mode);
}

}  // namespace

bool IsDirect(const Window& window, Member origin, Member target) {
  return origin == target || window.shared();
}

void WaitForGrant(const State& state, const Window& window, Member origin, Member target,
                  Wait& wait) {
  const Side& side = window.sides[origin];
  const auto link = side.links.find(target);
  if (link != side.links.end() && link->second.granted != 0) return;
  const Side& owner = window.sides[target];
  if (!owner.created) return wait.For(owner.rank);
  const LockEpoch& epoch = *EpochFor(side, target);
  if (epoch.nocheck || window.uncontended) return;
  if (Excludes(epoch.mode, owner.lock.mode)) {
    for (const Member holder : owner.lock.holders) {
      if (!wait.settled()) wait.For(window.sides[holder].rank);
    }
  } else if (state.steered) {
    wait.For(side.rank);
  } else if (wait.complete()) {
    WaitForUnprovenHolders(state, window, origin, target, epoch.mode, wait);
  }
}

void Grant(Step& step, ContextId id, Member origin, Member target) {
  Window& window = step.state.windows.at(id);
  Side& side = window.sides[origin];
  Link& link = side.links[target];
  if (link.granted != 0) return;
  const LockEpoch& epoch = *EpochFor(side, target);
  const RankState& rank = step.state.ranks[epoch.opened.rank];
  Side& owner = window.sides[target];
  Lock& lock = owner.lock;
  link.granted = rank.tick;
  link.gate = owner.creation;
  std::vector<std::pair<Stamp, const Clock*>> holds;
  if (!epoch.nocheck && !window.uncontended) {
    ForEachExcluded(lock, epoch.mode, [&](const LockHistory& history) {
      link.gate.Join(history.unlocks.clock(), Order::kLucky);
      for (const auto& [holder, hold] : history.holds) {
        const Stamp begun{holder, hold.granted};
        if (rank.clock.Forces(begun)) holds.emplace_back(begun, &hold.released);
      }
    });
    lock.mode = std::max(lock.mode, epoch.mode);
    lock.holders.insert(origin);
  }
  lock.StopWaiting(origin);
  // A hold that is known to have begun has to end first, in any schedule. An operation issued
  // before that was known might have been granted ahead of it.
  const auto follow_holds_known_to = [&](const Clock& clock) {
    std::erase_if(holds, [&](const auto& hold) {
      if (clock.Forces(hold.first)) link.gate.Join(*hold.second);
      return clock.Forces(hold.first);
    });
  };
  for (Transfer& transfer : link.backlog) {
    --step.state.ranks[transfer.access.place.rank].backlog;
    follow_holds_known_to(transfer.issued);
    StartPassive(step, window, link, std::move(transfer));
  }
  follow_holds_known_to(rank.clock);
  link.backlog.clear();
}

void KnowGrant(Step& step, const WindowView& view, Member target) {
  Link& link = view.side.links[target];
  if (link.known && !step.process.threaded) return;
  Grant(step, view.id, view.member, target);
  step.self.clock.Join(link.gate);
  if (std::exchange(link.known, true)) return;
  link.granted = step.self.tick;
  link.knower = step.rank();
  // A lock belongs to the process, so it keeps no two of its threads apart, and each has to learn.
  if (!step.process.threaded) {
    link.gate.Clear();
  } else if (!step.state.HasRecordedThreads(step.process)) {
    return;
  }
  const LockEpoch& epoch = *EpochFor(view.side, target);
  if (epoch.nocheck || step.state.steered) return;
  step.self.holds = std::make_shared<const Hold>(
      Hold{{view.id, target}, epoch.mode, step.self.tick, step.self.holds});
  if (step.state.has_accesses || epoch.watched || !IsDirect(view.window, view.member, target))
    return;
  AssumeRead(step, view.window, target,
             ExcludedWriters(view.window.sides[target].lock, epoch.mode));
}

bool GrantIfFree(Step& step, ContextId id, Member origin, Member target) {
  Wait wait(false, false);
  WaitForGrant(step.state, step.state.windows.at(id), origin, target, wait);
  if (!wait.settled()) Grant(step, id, origin, target);
  return !wait.settled();
}

Clock ExcludedWriters(const Lock& lock, LockMode mode) {
  Clock unlocks;
  ForEachExcluded(lock, mode, [&](const LockHistory& history) {
    unlocks.Join(history.writers_unlocks.clock());
  });
  return unlocks;
}

void ReleaseLock(Step& step, const WindowView& view, Member target) {
  Link& link = view.side.links[target];
  const LockEpoch& epoch = *EpochFor(view.side, target);
  if (link.granted != 0 && !epoch.nocheck && !view.window.uncontended) {
    Lock& lock = view.window.sides[target].lock;
    LockHistory& history = HistoryOf(lock, epoch.mode);
    history.unlocks.Add(step.self.clock);
    if (!step.state.steered) NoteWhatReleaseForces(step, view, target, history);
    lock.holders.erase(view.member);
    if (lock.holders.empty()) lock.mode = LockMode::kNone;
    Holds& holds = (link.known ? step.state.ranks[link.knower] : step.self).holds;
    holds = Without(holds, {view.id, target});
  }
  link.granted = 0;
  link.known = false;
  link.gate.Clear();
  link.wrote = false;
  link.changed.clear();
}

void StartPassive(Step& step, Window& window, Link& link, Transfer&& transfer) {
  if (!StartTransfer(step, window, transfer, link.gate) || step.state.steered) return;
  const Access& access = transfer.access;
  link.space = access.space;
  link.wrote |= LeavesData(transfer);
  if (step.state.instrumented && LeavesData(transfer))
    NoteIssue(step.state, access, transfer.issued.empty() ? step.self.clock : transfer.issued);
  Launch(step, std::move(transfer));
}

Clock WritesIssuedTo(const State& state, LockName target) {
  const auto found = state.windows.find(target.window);
  if (found == state.windows.end()) return {};
  const Window& window = found->second;
  return (window.shared() ? window.shared_activity : window.sides[target.target].issued_writes)
      .clock();
}

void LearnOfStores(State& state, Values& values, const Access& fetch, bool contradicted,
                   std::int64_t touched, Clock& learned) {
  const Manner& manner = fetch.manner;
  const auto found = state.windows.find(manner.object);
  if (found == state.windows.end() || state.has_accesses) return;
  const Window& window = found->second;
  const Side& owner = window.sides[manner.target];
  bool recorded = false;
  values.issues.ForEachIn(fetch.bytes, [&](std::int64_t, const Cell& cell) {
    recorded |= cell.stored;
    if (cell.stored && manner.Has(trait::kAtomic)) learned.Join(cell.all_updates);
  });
  // Only a value that has changed is evidence of a store that was not recorded.
  const auto is_assumed = [&] {
    return contradicted || (window.unwatched && state.Assumes(Doubt::kUnrecordedAccess));
  };
  bool under_lock = false;
  ForEachExcluded(owner.lock, manner.lock, [&](const LockHistory& history) {
    if (history.direct_unlock_time == 0 || history.direct_unlock_time < touched) return;
    if (recorded || is_assumed()) learned.Join(history.direct_unlocks);
    under_lock = true;
  });
  if (contradicted && !under_lock) learned.Join(state.ranks[owner.rank].clock);
  if ((contradicted || manner.Has(trait::kAtomic)) && is_assumed())
    learned.Join(window.shared() ? window.shared_activity.clock() : owner.synced);
}

}  // namespace rmacheck::sim
