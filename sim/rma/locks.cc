#include "sim/rma/locks.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/library_exemptions.h"
#include "sim/rma/active_target.h"
#include "sim/rma/grants.h"
#include "sim/rma/one_sided.h"

namespace rmacheck::sim {
namespace {

[[noreturn]] void Refuse(Step& step, std::string message, std::string advice,
                         const CallInstance* other, const char* detail) {
  std::vector<Location> context;
  if (other != nullptr) context.push_back({*other, detail});
  step.Report(Kind::kEpochMisuse, std::move(message), std::move(advice), std::move(context));
  throw CallRefused();
}

// Rule 39: an epoch belongs to the whole rank, so two threads must not lock one target at once.
void BeginThreadEpoch(Step& step, const WindowView& view, Access epoch) {
  epoch.kind.role = Role::kThreadEpoch;
  epoch.kind.writes = true;
  epoch.bytes = epoch.bytes.Shifted((view.member + 1) * std::ssize(view.window.sides));
  step.Begin(epoch);
}

void OpenEpoch(Step& step, const WindowView& view, Member target) {
  WindowMember& side = view.side;
  RequireNoActiveAccess(step, view);
  const LockEpoch* same_target = target == kAllMembers ? nullptr : EpochFor(side, target);
  if (target == kAllMembers ? side.passive() : same_target != nullptr) {
    Refuse(step, step.place().name() + " locks a target that this rank has locked already",
           "unlock it first", same_target != nullptr ? &same_target->opened : AnyLockEpoch(side),
           "locked it");
  }
  const WindowMember& owner = view.window.sides[target == kAllMembers ? view.member : target];
  if (owner.no_locks) {
    step.Report(Kind::kEpochMisuse, "a window is locked whose hint no_locks denies that",
                "remove the hint", {{*owner.created, "created the window"}});
  }
  const bool exclusive = target != kAllMembers && step.event.Has(flag::kExclusive) &&
                         !step.state.exemptions->Has(step.event.site, Exemption::kLocksForItself);
  const LockEpoch epoch{.opened = step.place(),
                        .mode = exclusive ? LockMode::kExclusive : LockMode::kShared,
                        .nocheck = step.event.Has(flag::kNoCheck),
                        .watched = step.event.Has(flag::kWatched),
                        .completion = step.state.OpenCompletion()};
  if (!epoch.nocheck) {
    step.driver.MayBlock(step, LockName{view.id, target});
    step.process.open_locks.push_back(
        {{view.id, target}, epoch.mode, {step.event.site, step.event.op}});
  }
  Access access = step.NewAccess({.role = Role::kLockEpoch,
                                  .writes = exclusive || epoch.nocheck,
                                  .lock = epoch.mode,
                                  .traits = epoch.nocheck ? trait::kNoCheck : std::uint16_t{0},
                                  .object = view.id,
                                  .target = target},
                                 MembersOf(view.window, target), epoch.completion);
  access.space = view.window.epochs;
  if (!epoch.nocheck || !step.state.exemptions->Has(step.event.site, Exemption::kPollsUnderNoCheck))
    step.Begin(access);
  if (step.state.HasRecordedThreads(step.process)) BeginThreadEpoch(step, view, std::move(access));
  if (target == kAllMembers) {
    side.lock_all = epoch;
  } else {
    side.links[target].epoch = epoch;
    ++side.locks;
  }
}

void CompleteLocally(Step& step, OriginTargetState& link) {
  for (const Handle handle : link.requests) {
    const auto request = step.process.handles.live.find(handle);
    if (request == step.process.handles.live.end()) continue;
    if (!step.self.clock.Observes(EntryOf(request->second.created))) continue;
    Operation& operation = request->second.operation;
    if (operation.fetches_from.window != kNoContext)
      step.driver.Land(step, link.space, operation.completion);
    operation.fetches_from = {};
    step.Complete(operation.completion);
  }
  if (!step.process.threaded) link.requests.clear();
  link.unflushed.reset();
  if (link.fetching) step.driver.Land(step, link.space, link.local);
  link.fetching &= step.process.threaded;
  step.Complete(link.local);
}

void CompleteForThreads(Step& step, const WindowView& view, OriginTargetState& link, bool remotely,
                        bool closes_epoch) {
  const bool recorded = step.state.HasRecordedThreads(step.process);
  std::erase_if(link.by_threads, [&](ThreadTransfer& transfer) {
    if (!closes_epoch && !step.self.clock.Observes(transfer.issued)) return false;
    const bool own = transfer.issued.rank == step.rank();
    const bool open = (remotely ? transfer.remote : transfer.local) != kNoCompletion;
    step.driver.FlushingForThread(step, view, transfer, open);
    step.driver.Land(step, link.space, transfer.local);
    if (remotely) step.driver.Land(step, link.space, transfer.remote);
    if (!own && open) transfer.completed_by_other = step.now();
    step.Close(transfer.local);
    if (remotely) step.Close(transfer.remote);
    return closes_epoch || ((own || recorded) && remotely);
  });
}

void Flush(Step& step, const WindowView& view, Member target) {
  const bool remotely = CompletesAtTarget(step.event.op);
  const auto found = view.side.links.find(target);
  if (found == view.side.links.end() || !found->second.busy) return;
  OriginTargetState& link = found->second;
  if (remotely || link.fetching) {
    KnowGrant(step, view, target);
    step.driver.Flushing(step, view, target, remotely);
  }
  CompleteLocally(step, link);
  if (step.process.threaded) {
    CompleteForThreads(step, view, link, remotely, Unlocks(step.event.op));
    link.fetching &= !link.by_threads.empty();
  }
  if (!remotely || !link.by_threads.empty()) return;
  step.Complete(link.remote);
  link.busy = false;
  if (!view.side.busy_targets.empty() && view.side.busy_targets.back() == target) {
    view.side.busy_targets.pop_back();
  }
}

void PruneBusyTargets(WindowMember& side) {
  std::ranges::sort(side.busy_targets);
  side.busy_targets.erase(std::unique(side.busy_targets.begin(), side.busy_targets.end()),
                          side.busy_targets.end());
  std::erase_if(side.busy_targets, [&](Member target) { return !side.links[target].busy; });
}

void FlushAll(Step& step, const WindowView& view) {
  PruneBusyTargets(view.side);
  for (const Member target : std::vector(view.side.busy_targets)) Flush(step, view, target);
}

void CloseEpoch(Step& step, LockName lock, std::optional<LockEpoch>& epoch) {
  step.Close(epoch->completion);
  std::erase_if(step.process.open_locks, [&](const OpenLock& open) { return open.lock == lock; });
  epoch.reset();
}

void Unlock(Step& step, const WindowView& view, Member target) {
  ReleaseLock(step, view, target);
  CloseEpoch(step, {view.id, target}, view.side.links[target].epoch);
  --view.side.locks;
  if (target == view.member) view.side.local_write.reset();
}

void UnlockAll(Step& step, const WindowView& view) {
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

bool Applies(const Event& event) { return !NamesTarget(event.op) || event.peer != kProcNull; }

}  // namespace

ByteSet MembersOf(const Window& window, Member target) {
  return target == kAllMembers ? ByteSet(0, std::ssize(window.sides)) : ByteSet(target, target + 1);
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

void EnterPassiveCall(Step& step) {
  const Op op = step.event.op;
  const WindowView view = UseWindow(step);
  WindowMember& side = view.side;
  step.driver.EnteringPassiveCall(step, view);
  if (!Applies(step.event)) return;
  if (op == Op::kWinSync) {
    if (!side.passive()) {
      step.Report(Kind::kEpochMisuse, "MPI_Win_sync is called outside a passive-target epoch",
                  "call it between MPI_Win_lock_all and MPI_Win_unlock_all");
    }
    return side.local_write.reset();
  }
  const Member target = NamesTarget(op) ? TargetOf(step, view) : kAllMembers;
  if (Locks(op)) return OpenEpoch(step, view, target);
  bool open = target == kAllMembers ? side.passive() : EpochFor(side, target) != nullptr;
  if (op == Op::kWinUnlock) open = open && !side.lock_all;
  if (op == Op::kWinUnlockAll) open = side.lock_all.has_value();
  if (open) return;
  const bool unlocks = Unlocks(op);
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
  if (Locks(event.op)) {
    const MemberRange targets = TargetsLockedAtOnce(window, member, event, wait.unbuffered());
    for (Member target = targets.begin; target < targets.end && !wait.settled(); ++target) {
      WaitForGrant(window, member, target, wait);
    }
    return;
  }
  const WindowMember& side = window.sides[member];
  const auto need = [&](Member target) {
    const auto link = side.links.find(target);
    if (link == side.links.end()) return;
    // A library may ask for the lock at last in a call that has nothing to complete.
    const bool completes = CompletesAtTarget(event.op) ? link->second.busy : link->second.fetching;
    if (completes || (wait.complete() && EpochFor(side, target) != nullptr)) {
      WaitForGrant(window, member, target, wait);
    }
  };
  if (NamesTarget(event.op)) return need(static_cast<Member>(event.peer));
  for (const Member target : side.busy_targets) need(target);
}

void LeavePassiveCall(Step& step) {
  const Event& event = step.event;
  if (!Applies(event)) return;
  const WindowView view = UseWindow(step);
  const auto target = static_cast<Member>(event.peer);
  step.driver.LeavingPassiveCall(step, view);
  if (Locks(event.op)) {
    const MemberRange targets =
        TargetsLockedAtOnce(view.window, view.member, event, step.state.unbuffered);
    for (Member each = targets.begin; each < targets.end; ++each) KnowGrant(step, view, each);
  }
  if (CompletesAtOrigin(event.op))
    NamesTarget(event.op) ? Flush(step, view, target) : FlushAll(step, view);
  if (Unlocks(event.op)) NamesTarget(event.op) ? Unlock(step, view, target) : UnlockAll(step, view);
}

void IssuePassive(Step& step, const WindowView& view, OriginTargetState& link,
                  Transfer&& transfer) {
  Access& access = transfer.access;
  const Member target = access.kind.target;
  WindowMember& side = view.side;
  WindowMember& owner = view.window.sides[target];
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
  if (!link.unflushed && access.kind.writes && step.event.form == Form::kPlain)
    link.unflushed = step.place();
  if (transfer.fetches()) {
    link.fetching = true;
    if (step.event.form == Form::kRequest) step.self.call.fetches_from = {view.id, target};
  }
  step.driver.IssuingPassive(step, view, transfer);
  access.kind.lock = epoch.nocheck ? LockMode::kNone : epoch.mode;
  access.completion =
      step.Ensure(step.process.threaded ? link.by_threads.back().remote : link.remote);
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

  StartPassive(step, view.window, link, std::move(transfer));
}

void WaitForFetch(const State& state, Rank origin, LockName target, Wait& wait) {
  WaitForGrant(state.windows.at(target.window),
               state.context(target.window).group->MemberOf(state.ProcessOf(origin).rank),
               target.target, wait);
}

void FinishFetch(Step& step, LockName target, CompletionGroup completion) {
  Window& window = step.state.windows.at(target.window);
  const Member member = step.state.context(target.window).group->MemberOf(step.process.rank);
  const WindowView view{target.window, member, window, window.sides[member]};
  KnowGrant(step, view, target.target);
  step.driver.Flushing(step, view, target.target, false);
  step.driver.Land(step, view.side.links[target.target].space, completion);
}

const LockEpoch* EpochFor(const WindowMember& side, Member target) {
  if (side.lock_all) return &*side.lock_all;
  const auto link = side.links.find(target);
  return link != side.links.end() && link->second.epoch ? &*link->second.epoch : nullptr;
}

const CallInstance* AnyLockEpoch(const WindowMember& side) {
  if (!side.passive()) return nullptr;
  if (side.lock_all) return &side.lock_all->opened;
  for (const auto& [target, link] : side.links) {
    if (link.epoch) return &link.epoch->opened;
  }
  return nullptr;
}

void AbandonLocks(Step& step, const WindowView& view) {
  for (auto& [target, link] : view.side.links) {
    view.window.sides[target].lock.StopWaiting(view.member);
    for (const Transfer& transfer : link.backlog)
      --step.state.ranks[transfer.access.place.rank].backlog;
    CompleteForThreads(step, view, link, true, true);
    step.driver.Land(step, link.space, link.remote);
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

}  // namespace rmacheck::sim
