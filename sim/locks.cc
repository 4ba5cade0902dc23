#include "sim/locks.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/active_target.h"
#include "sim/grants.h"
#include "sim/habits.h"
#include "sim/hash.h"
#include "sim/hesitation.h"
#include "sim/one_sided.h"

namespace rmacheck::sim {
namespace {

bool NamesAllTargets(Op op) {
  return op == Op::kWinLockAll || op == Op::kWinUnlockAll || op == Op::kWinFlushAll ||
         op == Op::kWinFlushLocalAll;
}

bool IsLocalFlush(Op op) { return op == Op::kWinFlushLocal || op == Op::kWinFlushLocalAll; }

ByteSet MembersOf(const Window& window, Member target) {
  return target == kAllMembers ? ByteSet(0, std::ssize(window.sides)) : ByteSet(target, target + 1);
}

[[noreturn]] void Refuse(Step& step, std::string message, std::string advice, const Place* other,
                         const char* detail) {
  std::vector<Location> context;
  if (other != nullptr) context.push_back({*other, detail});
  step.Report(Kind::kEpochMisuse, std::move(message), std::move(advice), std::move(context));
  throw CallRefused();
}

// Rule 39: an epoch belongs to the whole rank, so two threads must not lock one target at once.
void BeginThreadEpoch(Step& step, const WindowView& view, Access epoch) {
  epoch.manner.role = Role::kThreadEpoch;
  epoch.manner.writes = true;
  epoch.bytes = epoch.bytes.Shifted((view.member + 1) * std::ssize(view.window.sides));
  step.Begin(epoch);
}

void OpenEpoch(Step& step, const WindowView& view, Member target) {
  Side& side = view.side;
  RequireNoActiveAccess(step, view);
  const LockEpoch* same_target = target == kAllMembers ? nullptr : EpochFor(side, target);
  if (target == kAllMembers ? side.passive() : same_target != nullptr) {
    Refuse(step, step.place().name() + " locks a target that this rank has locked already",
           "unlock it first", same_target != nullptr ? &same_target->opened : AnyLockEpoch(side),
           "locked it");
  }
  const Side& owner = view.window.sides[target == kAllMembers ? view.member : target];
  if (owner.no_locks) {
    step.Report(Kind::kEpochMisuse, "a window is locked whose hint no_locks denies that",
                "remove the hint", {{*owner.created, "created the window"}});
  }
  const bool exclusive = target != kAllMembers && step.event.Has(flag::kExclusive) &&
                         !step.state.habits->Has(step.event.site, Habit::kLocksForItself);
  const LockEpoch epoch{.opened = step.place(),
                        .mode = exclusive ? LockMode::kExclusive : LockMode::kShared,
                        .nocheck = step.event.Has(flag::kNoCheck),
                        .watched = step.event.Has(flag::kWatched),
                        .channel = step.state.OpenChannel()};
  if (!epoch.nocheck) {
    NoteHoldAndWait(step, LockName{view.id, target});
    step.process.open_locks.push_back(
        {{view.id, target}, epoch.mode, {step.event.site, step.event.op}});
  }
  Access access = step.NewAccess({.role = Role::kLockEpoch,
                                  .writes = exclusive || epoch.nocheck,
                                  .lock = epoch.mode,
                                  .traits = epoch.nocheck ? trait::kNoCheck : std::uint16_t{0},
                                  .object = view.id,
                                  .target = target},
                                 MembersOf(view.window, target), epoch.channel);
  access.space = view.window.epochs;
  if (!epoch.nocheck || !step.state.habits->Has(step.event.site, Habit::kPollsUnderNoCheck))
    step.Begin(access);
  if (step.state.HasRecordedThreads(step.process)) BeginThreadEpoch(step, view, std::move(access));
  if (target == kAllMembers) {
    side.lock_all = epoch;
  } else {
    side.links[target].epoch = epoch;
    ++side.locks;
  }
}

// The targets whose locks a lock call has to hold when it returns (rules 16 and 18).
MemberRange TargetsLockedAtOnce(const Window& window, Member origin, const Event& event,
                                bool unbuffered) {
  if (event.op == Op::kWinLockAll) {
    const bool all = window.shared() || (unbuffered && !event.Has(flag::kNoCheck));
    return all ? MemberRange{0, static_cast<Member>(window.sides.size())}
               : MemberRange{origin, origin + 1};
  }
  const auto target = static_cast<Member>(event.peer);
  return {target, unbuffered || IsDirect(window, origin, target) ? target + 1 : target};
}

void CompleteLocally(Step& step, Link& link) {
  for (const Handle handle : link.requests) {
    const auto request = step.process.handles.live.find(handle);
    if (request == step.process.handles.live.end()) continue;
    if (!step.self.clock.Observes(EntryOf(request->second.created))) continue;
    Operation& operation = request->second.operation;
    if (operation.fetches_from.window != kNoContext) LandAll(step, link.space, operation.channel);
    operation.fetches_from = {};
    step.Complete(operation.channel);
  }
  if (!step.process.threaded) link.requests.clear();
  link.unflushed.reset();
  if (link.fetching) LandAll(step, link.space, link.local);
  link.fetching &= step.process.threaded;
  step.Complete(link.local);
}

void CompleteForThreads(Step& step, Side& side, Link& link, bool remotely, bool closes_epoch) {
  const bool recorded = step.state.HasRecordedThreads(step.process);
  std::erase_if(link.by_threads, [&](ThreadTransfer& transfer) {
    if (!closes_epoch && !step.self.clock.Observes(transfer.issued)) return false;
    const bool own = transfer.issued.rank == step.rank();
    // A model's search keeps the end that each flush gives, and so needs no order between them.
    if (own && transfer.completed_by_other && !step.state.steered)
      step.self.clock.Observe(transfer.completed_by_other);
    LandAll(step, link.space, transfer.local);
    if (remotely) LandAll(step, link.space, transfer.remote);
    if (!own && (remotely ? transfer.remote : transfer.local) != kNoChannel) {
      transfer.completed_by_other = step.now();
      if (recorded) side.helpers[step.rank()] = step.self.tick;
    }
    step.Close(transfer.local);
    if (remotely) step.Close(transfer.remote);
    return closes_epoch || ((own || recorded) && remotely);
  });
}

void Flush(Step& step, const WindowView& view, Member target, bool remotely) {
  const auto found = view.side.links.find(target);
  if (found == view.side.links.end() || !found->second.busy) return;
  Link& link = found->second;
  if (remotely || link.fetching) KnowGrant(step, view, target);
  if ((remotely || link.fetching) && !step.state.steered) GrantWritersSeen(step, view, target);
  if (remotely) LandAll(step, link.space, link.remote);
  if (remotely && link.wrote) NoteArrival(step.state, view.window, target);
  CompleteLocally(step, link);
  if (step.process.threaded) {
    const Op op = step.event.op;
    CompleteForThreads(step, view.side, link, remotely,
                       op == Op::kWinUnlock || op == Op::kWinUnlockAll);
    link.fetching &= !link.by_threads.empty();
  }
  if (!remotely || !link.by_threads.empty()) return;
  step.Complete(link.remote);
  link.busy = false;
  if (!view.side.busy_targets.empty() && view.side.busy_targets.back() == target) {
    view.side.busy_targets.pop_back();
  }
}

void PruneBusyTargets(Side& side) {
  std::ranges::sort(side.busy_targets);
  side.busy_targets.erase(std::unique(side.busy_targets.begin(), side.busy_targets.end()),
                          side.busy_targets.end());
  std::erase_if(side.busy_targets, [&](Member target) { return !side.links[target].busy; });
}

void FlushAll(Step& step, const WindowView& view, bool remotely) {
  PruneBusyTargets(view.side);
  for (const Member target : std::vector(view.side.busy_targets))
    Flush(step, view, target, remotely);
}

void CloseEpoch(Step& step, LockName lock, std::optional<LockEpoch>& epoch) {
  step.Close(epoch->channel);
  std::erase_if(step.process.open_locks, [&](const OpenLock& open) { return open.lock == lock; });
  epoch.reset();
}

void Unlock(Step& step, const WindowView& view, Member target) {
  Flush(step, view, target, true);
  ReleaseLock(step, view, target);
  CloseEpoch(step, {view.id, target}, view.side.links[target].epoch);
  --view.side.locks;
  if (target == view.member) view.side.local_write.reset();
}

void UnlockAll(Step& step, const WindowView& view) {
  FlushAll(step, view, true);
  // Latest first, which is the cheap way to take the list of holds apart.
  std::vector<Member> held;
  for (const Hold* hold = step.self.holds.get(); hold != nullptr; hold = hold->next.get()) {
    if (hold->lock.window == view.id) held.push_back(hold->lock.target);
  }
  for (const Member target : held) ReleaseLock(step, view, target);
  for (const auto& [target, link] : view.side.links) ReleaseLock(step, view, target);
  CloseEpoch(step, {view.id, kAllMembers}, view.side.lock_all);
  view.side.local_write.reset();
}

void EnterSync(Step& step, const WindowView& view) {
  if (!view.side.passive()) {
    step.Report(Kind::kEpochMisuse, "MPI_Win_sync is called outside a passive-target epoch",
                "call it between MPI_Win_lock_all and MPI_Win_unlock_all");
  }
  view.side.local_write.reset();
  if (step.state.has_accesses) return;
  view.side.synced = step.self.clock;
  view.window.unwatched |= !step.event.Has(flag::kWatched);
  if (view.window.shared()) view.window.shared_activity.Add(step.self.clock);
}

bool Applies(const Event& event) {
  return NamesAllTargets(event.op) || event.op == Op::kWinSync || event.peer != kProcNull;
}

}  // namespace

void EnterPassiveCall(Step& step) {
  const Op op = step.event.op;
  const WindowView view = UseWindow(step);
  const Side& side = view.side;
  ContinueWaitLoop(step);
  if (!Applies(step.event)) return;
  if (op == Op::kWinSync) return EnterSync(step, view);
  const Member target = NamesAllTargets(op) ? kAllMembers : TargetOf(step, view);
  if (op == Op::kWinLock || op == Op::kWinLockAll) return OpenEpoch(step, view, target);
  bool open = target == kAllMembers ? side.passive() : EpochFor(side, target) != nullptr;
  if (op == Op::kWinUnlock) open = open && !side.lock_all;
  if (op == Op::kWinUnlockAll) open = side.lock_all.has_value();
  if (open) return;
  const bool unlocks = op == Op::kWinUnlock || op == Op::kWinUnlockAll;
  Refuse(step,
         unlocks
             ? fmt::format("{} has no {} to pair with", step.place().name(),
                           op == Op::kWinUnlock ? "MPI_Win_lock of its target" : "MPI_Win_lock_all")
             : step.place().name() + " is outside any passive-target epoch for its target",
         unlocks ? "open each epoch once, and close it once" : "lock the target first",
         AnyLockEpoch(side), "opened another epoch");
}

void WaitForPassiveCall(const State& state, const Event& event, Wait& wait) {
  if (!Applies(event) || event.op == Op::kWinSync) return;
  const Membership membership = state.ProcessOf(event.rank).handles.MembershipIn(event.object);
  const Member member = membership.member;
  const Window& window = state.windows.at(membership.context);
  if (event.op == Op::kWinLock || event.op == Op::kWinLockAll) {
    const MemberRange targets = TargetsLockedAtOnce(window, member, event, wait.unbuffered());
    for (Member target = targets.begin; target < targets.end && !wait.settled(); ++target) {
      WaitForGrant(state, window, member, target, wait);
    }
    return;
  }
  const Side& side = window.sides[member];
  const auto need = [&](Member target) {
    const auto link = side.links.find(target);
    if (link == side.links.end()) return;
    // A library may ask for the lock at last in a call that has nothing to complete.
    const bool completes = IsLocalFlush(event.op) ? link->second.fetching : link->second.busy;
    if (completes || (wait.complete() && EpochFor(side, target) != nullptr)) {
      WaitForGrant(state, window, member, target, wait);
    }
  };
  if (!NamesAllTargets(event.op)) return need(static_cast<Member>(event.peer));
  for (const Member target : side.busy_targets) need(target);
}

bool PassiveCallDependsOnWindow(const State& state, const Event& event) {
  if (!Applies(event)) return false;
  if (event.op == Op::kWinSync) return true;
  const auto [id, member] = state.ProcessOf(event.rank).handles.MembershipIn(event.object);
  const Window& window = state.windows.at(id);
  if (event.op == Op::kWinLock || event.op == Op::kWinLockAll) {
    const MemberRange targets = TargetsLockedAtOnce(window, member, event, state.unbuffered);
    return targets.begin < targets.end && !event.Has(flag::kNoCheck);
  }
  const Side& side = window.sides[member];
  return std::ranges::any_of(side.busy_targets, [&](Member target) {
    const Link& link = side.links.at(target);
    return (NamesAllTargets(event.op) || target == event.peer) &&
           (IsLocalFlush(event.op) ? link.fetching : link.busy);
  });
}

void LeavePassiveCall(Step& step) {
  const Event& event = step.event;
  if (!Applies(event)) return;
  const WindowView view = UseWindow(step);
  const auto target = static_cast<Member>(event.peer);
  // This call would have completed what another thread's happened to complete first.
  for (const auto& [helper, tick] : view.side.helpers) step.self.clock.Force({helper, tick});
  switch (event.op) {
    case Op::kWinLock:
    case Op::kWinLockAll: {
      const MemberRange targets =
          TargetsLockedAtOnce(view.window, view.member, event, step.state.unbuffered);
      for (Member each = targets.begin; each < targets.end; ++each) KnowGrant(step, view, each);
      return;
    }
    case Op::kWinUnlock:
      return Unlock(step, view, target);
    case Op::kWinUnlockAll:
      return UnlockAll(step, view);
    case Op::kWinSync:
      if (step.state.has_accesses || event.Has(flag::kWatched)) return;
      AssumeRead(step, view.window, view.member,
                 WritesIssuedTo(step.state, {view.id, view.member}));
      if (view.window.shared()) NoteArrival(step.state, view.window, view.member);
      return;
    default:
      if (NamesAllTargets(event.op)) return FlushAll(step, view, !IsLocalFlush(event.op));
      return Flush(step, view, target, !IsLocalFlush(event.op));
  }
}

void IssuePassive(Step& step, const WindowView& view, Link& link, Transfer&& transfer) {
  Access& access = transfer.access;
  const Member target = access.manner.target;
  Side& side = view.side;
  Side& owner = view.window.sides[target];
  const LockEpoch& epoch = link.epoch ? *link.epoch : *side.lock_all;
  if (step.event.form == Form::kRequest) {
    if (link.requests.size() >= link.requests_before_pruning) {
      std::erase_if(link.requests,
                    [&](Handle old) { return !step.process.handles.live.contains(old); });
      link.requests_before_pruning = 2 * link.requests.size() + 64;
    }
    link.requests.push_back(step.event.created);
  }
  if (!link.busy) {
    if (side.busy_targets.size() > 2 * side.links.size()) PruneBusyTargets(side);
    side.busy_targets.push_back(target);
    link.busy = true;
  }
  if (access.bytes.empty()) return;
  if (!link.unflushed && access.manner.writes && step.event.form == Form::kPlain)
    link.unflushed = step.place();
  if (transfer.fetches()) {
    link.fetching = true;
    if (step.event.form == Form::kRequest) step.self.call.fetches_from = {view.id, target};
  }
  if (access.manner.writes && !step.state.has_accesses) {
    (view.window.shared() ? view.window.shared_activity : owner.issued_writes).Add(step.self.clock);
    NoteArrival(step.state, view.window, target);
    if (transfer.atomic() && transfer.operand && !transfer.fetches() && target != view.member)
      NoteSignal(step, view, target);
  }
  transfer.entered = step.event.entered;
  transfer.origin = view.member;
  const std::uint64_t operation = Hash(step.event.site, view.id, target, step.event.offset);
  transfer.repeated = std::exchange(step.self.latest_operation, operation) == operation;
  access.manner.lock = epoch.nocheck ? LockMode::kNone : epoch.mode;
  access.channel = step.Ensure(step.process.threaded ? link.by_threads.back().remote : link.remote);
  if ((epoch.nocheck || view.window.uncontended) && owner.created)
    Grant(step, view.id, view.member, target);
  if (link.granted == 0) {
    if (link.backlog.empty()) {
      owner.lock.waiting.insert(view.member);
      if (epoch.mode == LockMode::kExclusive) owner.lock.waiting_exclusively.insert(view.member);
    }
    if (transfer.fetches()) owner.lock.waiting_to_fetch.insert(view.member);
    return Defer(step, std::move(transfer), link.backlog);
  }
  if (transfer.atomic() && !step.state.steered) transfer.issued = step.self.clock;
  StartPassive(step, view.window, link, std::move(transfer));
}

void WaitForFetch(const State& state, Rank origin, LockName target, Wait& wait) {
  WaitForGrant(state, state.windows.at(target.window),
               state.context(target.window).group->MemberOf(state.ProcessOf(origin).rank),
               target.target, wait);
}

void FinishFetch(Step& step, LockName target, Channel channel) {
  Window& window = step.state.windows.at(target.window);
  const Member member = step.state.context(target.window).group->MemberOf(step.process.rank);
  const WindowView view{target.window, member, window, window.sides[member]};
  KnowGrant(step, view, target.target);
  if (!step.state.steered) GrantWritersSeen(step, view, target.target);
  LandAll(step, view.side.links[target.target].space, channel);
}

bool IsOrderedByEntry(const State& state, const Event& event) {
  return (event.op == Op::kWinUnlock || event.op == Op::kWinUnlockAll) && event.entered != 0 &&
         !state.premises.IsLate(event.rank, state.ranks[event.rank].place.index);
}

const LockEpoch* EpochFor(const Side& side, Member target) {
  if (side.lock_all) return &*side.lock_all;
  const auto link = side.links.find(target);
  return link != side.links.end() && link->second.epoch ? &*link->second.epoch : nullptr;
}

const Place* AnyLockEpoch(const Side& side) {
  if (!side.passive()) return nullptr;
  if (side.lock_all) return &side.lock_all->opened;
  for (const auto& [target, link] : side.links) {
    if (link.epoch) return &link.epoch->opened;
  }
  return nullptr;
}

bool TryGrant(Step& step, LockName lock) {
  const Window& window = step.state.windows.at(lock.window);
  const Member member = step.state.context(lock.window).group->MemberOf(step.process.rank);
  return window.sides[lock.target].lock.waiting.contains(member) &&
         GrantIfFree(step, lock.window, member, lock.target);
}

void StartBacklogs(Step& step) {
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

void AbandonLocks(Step& step, const WindowView& view) {
  for (auto& [target, link] : view.side.links) {
    view.window.sides[target].lock.StopWaiting(view.member);
    for (const Transfer& transfer : link.backlog)
      --step.state.ranks[transfer.access.place.rank].backlog;
    CompleteForThreads(step, view.side, link, true, true);
    LandAll(step, link.space, link.remote);
    CompleteLocally(step, link);
    if (EpochFor(view.side, target) != nullptr) ReleaseLock(step, view, target);
    if (link.epoch) CloseEpoch(step, {view.id, target}, link.epoch);
    step.Close(link.local);
    step.Close(link.remote);
  }
  if (view.side.lock_all) CloseEpoch(step, {view.id, kAllMembers}, view.side.lock_all);
  view.side.links.clear();
  view.side.locks = 0;
}

void NoteHoldAndWait(Step& step, std::optional<LockName> wanted) {
  const std::vector<OpenLock>& open = step.process.open_locks;
  if (open.empty() || step.state.steered) return;
  Channel channel = step.state.OpenChannel();
  // A chain of locks is noted link by link, so that taking n of them costs n and not n squared.
  for (auto held = wanted ? open.end() - 1 : open.begin(); held != open.end(); ++held) {
    const Window& window = step.state.windows.at(held->lock.window);
    Access access = step.NewAccess({.role = Role::kHoldAndWait,
                                    .writes = held->mode == LockMode::kExclusive,
                                    .lock = held->mode,
                                    .object = held->lock.window,
                                    .target = held->lock.target},
                                   MembersOf(window, held->lock.target), channel);
    access.space = window.epochs;
    access.epoch = held->opening;
    step.observer.HeldWhileWaiting(held->lock, wanted);
    step.Begin(access);
  }
  step.Close(channel);
}

}  // namespace rmacheck::sim
