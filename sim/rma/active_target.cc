#include "sim/rma/active_target.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/hash.h"
#include "sim/messages/collectives.h"
#include "sim/rma/locks.h"
#include "sim/rma/one_sided.h"

namespace rmacheck::sim {
namespace {

void ReportOpenEpoch(Step& step, const CallInstance& opened,
                     const char* detail = "opened that epoch") {
  step.observer.Found(
      {.kind = Kind::kEpochMisuse,
       .message = step.place().name() + " is called while an epoch is still open on the window",
       .advice = "close one epoch before opening the next or freeing the window",
       .sides = {step.Here(), {opened, detail}}});
}

void ReportFalseAssert(Step& step, const char* name, const Location& promise,
                       const Location& breach) {
  step.observer.Found({.kind = Kind::kEpochMisuse,
                       .message = fmt::format("the assertion {} is false", name),
                       .advice = fmt::format("remove {}, or make it true", name),
                       .sides = {promise, breach}});
}

[[noreturn]] void RefuseUnpaired(Step& step, const char* opener) {
  step.Report(Kind::kEpochMisuse,
              fmt::format("{} has no {} to pair with", step.place().name(), opener),
              "open each epoch once, and close it once");
  throw CallRefused();
}

void CheckNoStore(Step& step, WindowMember& side) {
  if (step.event.Has(flag::kNoStore) && side.local_write) {
    ReportFalseAssert(step, "MPI_MODE_NOSTORE", step.Here("denies local writes to the window"),
                      {*side.local_write, "writes to it"});
  }
  side.local_write.reset();
}

// Rule 7: the window must not be locked while it is exposed.
void BeginExposure(Step& step, ContextId id, Window& window, Member member,
                   const CallInstance& opened, const StartClocks& past) {
  const std::uint16_t traits = opened.op == Op::kWinFence ? trait::kByFence : 0;
  const Access access{
      .place = opened,
      .bytes = {member, member + 1},
      .space = window.epochs,
      .kind = {.role = Role::kExposure, .writes = true, .traits = traits, .object = id},
      .start = EnterTick(opened.index),
      .completion = step.Ensure(window.sides[member].exposed)};
  step.observer.Began(access, past, step.state.ranks[opened.rank].holds);
}

void CheckNoPut(Step& step, const Access& access, const CallInstance& opened,
                std::int64_t asserts) {
  if ((asserts & flag::kNoPut) != 0 && access.kind.writes) {
    ReportFalseAssert(step, "MPI_MODE_NOPUT", {opened, "denies updates to its window"},
                      {access.place, "updates it"});
  }
}

void StartAfterFence(Step& step, Window& window, Transfer& transfer) {
  Access& access = transfer.access;
  WindowMember& target = window.sides[access.kind.target];
  CheckNoPut(step, access, target.latest_fence, target.fence_asserts);
  if (!target.exposed_by_fence) {
    target.exposed_by_fence = true;
    BeginExposure(step, access.kind.object, window, access.kind.target, target.latest_fence,
                  {target.fence_clock});
  }
  access.completion = step.Ensure(target.incoming);
  if (StartTransfer(step, window, transfer, target.fence_clock))
    step.driver.Started(step, std::move(transfer));
}

void StartAfterPost(Step& step, Window& window, Transfer&& transfer) {
  Access& access = transfer.access;
  WindowMember& target = window.sides[access.kind.target];
  // The exposure is gone only if the window was freed under it, which has been reported.
  if (!target.exposure) return;
  const GroupEpoch& exposure = *target.exposure;
  CheckNoPut(step, access, exposure.opened, exposure.asserts);
  access.completion = step.Ensure(target.incoming);
  if (!StartTransfer(step, window, transfer, exposure.clock)) return;
  if (transfer.fetches())
    step.state.completions.learned[access.early_completion].Join(exposure.clock);
  step.driver.Started(step, std::move(transfer));
}

// Locking right after a fence is usual, so the exposure ends where the other ranks can know it: at
// the entry of the fence that the target is in.
void EndFenceExposure(Step& step, const WindowMember& target) {
  if (target.exposed_by_fence) step.Complete(target.exposed, target.fence_entry);
}

// An epoch on a shared window lets loads and stores in too, which no library can hold back until
// the target is ready. So the call that opens it has to wait (rule 23).
bool AdmitsLoadsAndStores(const State& state, const Window& window) {
  return state.instrumented && window.shared();
}

// MPI 4.1, "Fence" and "General Active Target Synchronization".
void CompleteTransfers(Step& step, const WindowView& view) {
  const Op op = step.event.op;
  const WindowMember& side = view.side;
  if (CompletesIncoming(op)) {
    step.driver.LandAt(step, view.window, side, side.incoming);
  } else if (side.access->fetches) {
    for (const Member member : side.access->group)
      step.driver.LandAt(step, view.window, view.window.sides[member], side.outgoing);
  }
  if (CompletesAtOrigin(op)) step.Complete(side.outgoing);
  if (CompletesIncoming(op)) step.Complete(side.incoming);
}

void EnterFence(Step& step, const WindowView& view) {
  const Event& event = step.event;
  WindowMember& side = view.side;
  RequireNoEpoch(step, view, /*fence_ends_it=*/true);
  if (event.Has(flag::kNoPrecede) && side.unfenced) {
    ReportFalseAssert(step, "MPI_MODE_NOPRECEDE", step.Here("denies that it completes operations"),
                      {*side.unfenced, "is still pending"});
  }
  CheckNoStore(step, side);
  side.fence_entry = step.now();
  CollectiveEntry& joined = step.self.call.joined = JoinCollective(step, {view.id, view.member});
  const Collective& collective = step.state.context(view.id).at(joined.number);
  const std::int64_t disputed = collective.asserts ^ event.flags;
  if ((disputed & (flag::kNoPrecede | flag::kNoSucceed)) != 0) {
    const char* name =
        (disputed & flag::kNoPrecede) != 0 ? "MPI_MODE_NOPRECEDE" : "MPI_MODE_NOSUCCEED";
    step.observer.Found({.kind = Kind::kEpochMisuse,
                         .message = fmt::format("only some ranks give this fence {}", name),
                         .advice = "give it on every rank of the window, or on none",
                         .sides = {{collective.first, {}}, step.Here()}});
  }
  const bool only_opens =
      event.Has(flag::kNoPrecede) || (side.fence_asserts & flag::kNoSucceed) != 0;
  if (only_opens && !AdmitsLoadsAndStores(step.state, view.window)) return;
  joined.flow = Flow::kAll;
  if (collective.entered < std::ssize(view.window.sides)) return;
  // The first rank to leave may lock a target that is still in this fence.
  for (const WindowMember& target : view.window.sides) {
    if (target.fences == side.fences) EndFenceExposure(step, target);
  }
}

void LeaveFence(Step& step, const WindowView& view) {
  WindowMember& side = view.side;
  CompleteTransfers(step, view);
  EndFenceExposure(step, side);
  side.exposed_by_fence = false;
  side.unfenced.reset();
  ++side.fences;
  side.latest_fence = step.place();
  side.fence_asserts = step.event.flags;
  side.fence_clock = step.self.clock;
  for (Transfer& transfer : std::exchange(side.fence_backlog, {})) {
    if (transfer.fence > side.fences) {
      side.fence_backlog.push_back(std::move(transfer));
    } else {
      --step.state.ranks[transfer.access.place.rank].backlog;
      StartAfterFence(step, view.window, transfer);
    }
  }
}

GroupEpoch OpenGroupEpoch(Step& step, const WindowView& view) {
  GroupEpoch epoch{.opened = step.place(), .asserts = step.event.flags, .clock = step.self.clock};
  const Group& group = *step.state.context(view.id).group;
  for (const std::int64_t rank : step.event.more().group)
    epoch.group.push_back(group.MemberOf(rank));
  std::ranges::sort(epoch.group);
  if (std::ranges::adjacent_find(epoch.group) != epoch.group.end()) {
    throw std::invalid_argument("its group holds a rank twice");
  }
  return epoch;
}

enum class EpochPairing : std::uint8_t { kPostAndStart, kCompleteAndWait };

SyncPoint SyncPointOf(EpochPairing pairing, ContextId id, Member origin, Member target,
                      std::int64_t number) {
  return {Hash('p', pairing, id, origin, target, number), 2};
}

void CheckNoCheckPair(Step& step, const GroupEpoch& exposure, const AccessEpoch& visit,
                      bool ordered) {
  const bool post_nocheck = (exposure.asserts & flag::kNoCheck) != 0;
  if (post_nocheck != visit.nocheck) {
    ReportFalseAssert(step, "MPI_MODE_NOCHECK",
                      {exposure.opened, post_nocheck ? "has it" : "lacks it"},
                      {visit.start, visit.nocheck ? "has it" : "lacks it"});
  } else if (visit.nocheck && !ordered) {
    ReportFalseAssert(step, "MPI_MODE_NOCHECK",
                      {visit.start, "promises that the post has been made"},
                      {exposure.opened, "may come later"});
  }
}

void Post(Step& step, const WindowView& view) {
  WindowMember& side = view.side;
  if (side.exposure) {
    ReportOpenEpoch(step, side.exposure->opened);
    throw CallRefused();
  }
  if (side.unfenced) ReportOpenEpoch(step, *side.unfenced, "is waiting for a fence");
  CheckNoStore(step, side);
  side.exposure = OpenGroupEpoch(step, view);
  BeginExposure(step, view.id, view.window, view.member, step.place(), {step.self.clock});
  for (const Member origin : side.exposure->group) {
    EpochsOfOrigin& of_origin = side.origins[origin];
    step.observer.Arrived(step.place(), SyncPointOf(EpochPairing::kPostAndStart, view.id, origin,
                                                    view.member, ++of_origin.posts));
    if (of_origin.epochs.empty()) continue;
    CheckNoCheckPair(step, *side.exposure, of_origin.epochs.front(), false);
    for (Transfer& transfer : std::exchange(of_origin.epochs.front().backlog, {})) {
      --step.state.ranks[transfer.access.place.rank].backlog;
      StartAfterPost(step, view.window, std::move(transfer));
    }
  }
}

void Start(Step& step, const WindowView& view) {
  WindowMember& side = view.side;
  RequireNoActiveAccess(step, view);
  if (const CallInstance* lock = AnyLockEpoch(side)) ReportOpenEpoch(step, *lock);
  if (side.access) throw CallRefused();
  side.access = OpenGroupEpoch(step, view);
  for (const Member member : side.access->group) {
    WindowMember& target = view.window.sides[member];
    EpochsOfOrigin& of_origin = target.origins[view.member];
    of_origin.epochs.push_back({.start = step.place(), .nocheck = step.event.Has(flag::kNoCheck)});
    step.observer.Arrived(step.place(), SyncPointOf(EpochPairing::kPostAndStart, view.id,
                                                    view.member, member, ++of_origin.starts));
    if (of_origin.posts < of_origin.starts || !target.exposure) continue;
    const Stamp posted = EntryOf(target.exposure->opened);
    CheckNoCheckPair(step, *target.exposure, of_origin.epochs.back(),
                     step.self.clock.Observes(posted));
  }
}

void EnterComplete(Step& step, const WindowView& view) {
  if (!view.side.access) RefuseUnpaired(step, "MPI_Win_start");
  for (const Member member : view.side.access->group) {
    EpochsOfOrigin& of_origin = view.window.sides[member].origins[view.member];
    of_origin.epochs.back().completed = step.self.clock;
    step.observer.Arrived(step.place(), SyncPointOf(EpochPairing::kCompleteAndWait, view.id,
                                                    view.member, member, of_origin.starts));
  }
}

void LeaveWait(Step& step, const WindowView& view) {
  WindowMember& side = view.side;
  if (!side.exposure) RefuseUnpaired(step, "MPI_Win_post");
  for (const Member origin : side.exposure->group) {
    EpochsOfOrigin& of_origin = side.origins[origin];
    const SyncPoint point =
        SyncPointOf(EpochPairing::kCompleteAndWait, view.id, origin, view.member, of_origin.posts);
    step.observer.Arrived(step.place(), point);
    step.Await(point);
    step.self.clock.Join(*of_origin.epochs.front().completed);
    of_origin.epochs.pop_front();
  }
  CompleteTransfers(step, view);
  step.Complete(side.exposed);
  side.exposure.reset();
  side.local_write.reset();
}

}  // namespace

void EnterActiveCall(Step& step) {
  const WindowView view = UseWindow(step);
  switch (step.event.op) {
    case Op::kWinFence:
      return EnterFence(step, view);
    case Op::kWinPost:
      return Post(step, view);
    case Op::kWinStart:
      return Start(step, view);
    case Op::kWinComplete:
      return EnterComplete(step, view);
    default:
      if (!view.side.exposure) RefuseUnpaired(step, "MPI_Win_post");
  }
}

void WaitForActiveCall(const State& state, const Event& event, Wait& wait) {
  const auto [id, member] = state.ProcessOf(event.rank).handles.MembershipIn(event.object);
  const Window& window = state.windows.at(id);
  const WindowMember& side = window.sides[member];
  // Another thread may have ended the epoch meanwhile.
  if (event.op == Op::kWinWait || event.op == Op::kWinTest) {
    if (!side.exposure) return;
    for (const Member origin : side.exposure->group) {
      const std::deque<AccessEpoch>& epochs = side.origins.at(origin).epochs;
      if (epochs.empty() || !epochs.front().completed) wait.For(window.sides[origin].rank);
    }
  } else if (side.access && (event.op == Op::kWinStart || event.op == Op::kWinComplete)) {
    for (const Member target : side.access->group) {
      const EpochsOfOrigin& of_origin = window.sides[target].origins.at(member);
      if (of_origin.posts >= of_origin.starts) continue;
      if (wait.unbuffered() || AdmitsLoadsAndStores(state, window) ||
          (event.op == Op::kWinComplete &&
           std::ranges::any_of(of_origin.epochs.back().backlog, &Transfer::fetches))) {
        wait.For(window.sides[target].rank);
      }
    }
  }
}

void LeaveActiveCall(Step& step) {
  const WindowView view = UseWindow(step);
  switch (step.event.op) {
    case Op::kWinFence:
      return LeaveFence(step, view);
    case Op::kWinPost:
      return;
    case Op::kWinStart:
      for (const Member target : view.side.access->group) {
        const std::int64_t number = view.window.sides[target].origins[view.member].starts;
        step.Await(SyncPointOf(EpochPairing::kPostAndStart, view.id, view.member, target, number));
        const std::optional<GroupEpoch>& exposure = view.window.sides[target].exposure;
        if (exposure && AdmitsLoadsAndStores(step.state, view.window))
          step.self.clock.Join(exposure->clock);
      }
      return;
    case Op::kWinComplete:
      CompleteTransfers(step, view);
      return view.side.access.reset();
    default:
      return LeaveWait(step, view);
  }
}

const CallInstance& RequireActiveEpoch(Step& step, const WindowView& view, Member target) {
  const WindowMember& side = view.side;
  if (side.access && std::ranges::binary_search(side.access->group, target))
    return side.access->opened;
  const bool other_epoch = side.access || side.passive();
  if (!other_epoch && (side.fence_asserts & flag::kNoSucceed) == 0) return side.latest_fence;
  Finding finding{.kind = Kind::kEpochMisuse,
                  .message = fmt::format("{} is outside any access epoch for its target, rank {}",
                                         step.place().name(), target),
                  .advice = "open one first, with MPI_Win_fence, MPI_Win_start or MPI_Win_lock",
                  .sides = {step.Here()},
                  .context = {{*side.created, "created the window"}}};
  if (other_epoch) {
    finding.context.push_back({side.access ? side.access->opened : *AnyLockEpoch(side),
                               "opened an epoch for other targets"});
  } else if (side.fences > 0) {
    finding.context.push_back({side.latest_fence, "has MPI_MODE_NOSUCCEED, and so opens none"});
  }
  step.observer.Found(finding);
  throw CallRefused();
}

void IssueActive(Step& step, const WindowView& view, Transfer&& transfer) {
  WindowMember& side = view.side;
  WindowMember& target = view.window.sides[transfer.access.kind.target];
  if (side.access) {
    side.access->fetches |= transfer.fetches();
    EpochsOfOrigin& of_origin = target.origins[view.member];
    if (of_origin.posts >= of_origin.starts)
      return StartAfterPost(step, view.window, std::move(transfer));
    return Defer(step, std::move(transfer), of_origin.epochs.back().backlog);
  }
  if (!side.unfenced) side.unfenced = step.place();
  if (target.fences >= side.fences) return StartAfterFence(step, view.window, transfer);
  transfer.fence = side.fences;
  Defer(step, std::move(transfer), target.fence_backlog);
}

void RequireNoEpoch(Step& step, const WindowView& view, bool fence_ends_it) {
  const WindowMember& side = view.side;
  if (const CallInstance* lock = AnyLockEpoch(side)) ReportOpenEpoch(step, *lock);
  if (side.exposure) ReportOpenEpoch(step, side.exposure->opened);
  if (side.access || !fence_ends_it) RequireNoActiveAccess(step, view);
}

void RequireNoActiveAccess(Step& step, const WindowView& view) {
  if (view.side.access) ReportOpenEpoch(step, view.side.access->opened);
  if (view.side.unfenced) ReportOpenEpoch(step, *view.side.unfenced, "is waiting for a fence");
}

void AbandonActiveEpochs(Step& step, const WindowView& view) {
  WindowMember& side = view.side;
  step.driver.LandAt(step, view.window, side, side.incoming);
  for (CompletionGroup* completion : {&side.outgoing, &side.incoming, &side.exposed})
    step.Close(*completion);
  side.exposure.reset();
  side.access.reset();
}

}  // namespace rmacheck::sim
