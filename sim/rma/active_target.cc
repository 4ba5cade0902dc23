#include "sim/rma/active_target.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/core/hash.h"
#include "sim/messages/collectives.h"
#include "sim/rma/locks.h"
#include "sim/rma/one_sided.h"

namespace rmacheck::sim {
namespace {

void ReportOpenEpoch(Step& step, const Place& opened, const char* detail = "opened that epoch") {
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

void CheckNoStore(Step& step, Side& side) {
  if (step.event.Has(flag::kNoStore) && side.local_write) {
    ReportFalseAssert(step, "MPI_MODE_NOSTORE", step.Here("denies local writes to the window"),
                      {*side.local_write, "writes to it"});
  }
  side.local_write.reset();
}

// Rule 7: the window must not be locked while it is exposed.
void BeginExposure(Step& step, ContextId id, Window& window, Member member, const Place& opened,
                   const Past& past) {
  const std::uint16_t traits = opened.op == Op::kWinFence ? trait::kByFence : 0;
  const Access access{
      .place = opened,
      .bytes = {member, member + 1},
      .space = window.epochs,
      .manner = {.role = Role::kExposure, .writes = true, .traits = traits, .object = id},
      .start = EnterTick(opened.index),
      .channel = step.Ensure(window.sides[member].exposed)};
  step.observer.Began(access, past, step.state.ranks[opened.rank].holds);
}

void CheckNoPut(Step& step, const Access& access, const Place& opened, std::int64_t asserts) {
  if ((asserts & flag::kNoPut) != 0 && access.manner.writes) {
    ReportFalseAssert(step, "MPI_MODE_NOPUT", {opened, "denies updates to its window"},
                      {access.place, "updates it"});
  }
}

void StartAfterFence(Step& step, Window& window, Transfer& transfer) {
  Access& access = transfer.access;
  Side& target = window.sides[access.manner.target];
  CheckNoPut(step, access, target.latest_fence, target.fence_asserts);
  if (!target.exposed_by_fence) {
    target.exposed_by_fence = true;
    BeginExposure(step, access.manner.object, window, access.manner.target, target.latest_fence,
                  {target.fence_clock});
  }
  access.channel = step.Ensure(target.incoming);
  if (StartTransfer(step, window, transfer, target.fence_clock))
    step.driver.Started(step, std::move(transfer));
}

void StartAfterPost(Step& step, Window& window, Transfer&& transfer) {
  Access& access = transfer.access;
  Side& target = window.sides[access.manner.target];
  // The exposure is gone only if the window was freed under it, which has been reported.
  if (!target.exposure) return;
  const GroupEpoch& exposure = *target.exposure;
  CheckNoPut(step, access, exposure.opened, exposure.asserts);
  access.channel = step.Ensure(target.incoming);
  if (!StartTransfer(step, window, transfer, exposure.clock)) return;
  if (transfer.fetches()) step.state.channels.learned[access.early_channel].Join(exposure.clock);
  step.driver.Started(step, std::move(transfer));
}

// Locking right after a fence is usual, so the exposure ends where the other ranks can know it: at
// the entry of the fence that the target is in.
void EndFenceExposure(Step& step, const Side& target) {
  if (target.exposed_by_fence) step.Complete(target.exposed, target.fence_entry);
}

// An epoch on a shared window lets loads and stores in too, which no library can hold back until
// the target is ready. So the call that opens it has to wait (rule 23).
bool AdmitsLoadsAndStores(const State& state, const Window& window) {
  return state.instrumented && window.shared();
}

// MPI 4.1, 12.5.1 and 12.5.2.
void CompleteTransfers(Step& step, const WindowView& view) {
  const Op op = step.event.op;
  const Side& side = view.side;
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
  Side& side = view.side;
  RequireNoEpoch(step, view, /*fence_ends_it=*/true);
  if (event.Has(flag::kNoPrecede) && side.unfenced) {
    ReportFalseAssert(step, "MPI_MODE_NOPRECEDE", step.Here("denies that it completes operations"),
                      {*side.unfenced, "is still pending"});
  }
  CheckNoStore(step, side);
  side.fence_entry = step.now();
  Attendance& attendance = step.self.call.attendance = Attend(step, {view.id, view.member});
  const Collective& collective = step.state.context(view.id).at(attendance.number);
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
  attendance.flow = Flow::kAll;
  if (collective.entered < std::ssize(view.window.sides)) return;
  // The first rank to leave may lock a target that is still in this fence.
  for (const Side& target : view.window.sides) {
    if (target.fences == side.fences) EndFenceExposure(step, target);
  }
}

void LeaveFence(Step& step, const WindowView& view) {
  Side& side = view.side;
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

Meeting MeetingOf(EpochPairing pairing, ContextId id, Member origin, Member target,
                  std::int64_t number) {
  return {Hash('p', pairing, id, origin, target, number), 2};
}

void CheckNoCheckPair(Step& step, const GroupEpoch& exposure, const Visit& visit, bool ordered) {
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
  Side& side = view.side;
  if (side.exposure) {
    ReportOpenEpoch(step, side.exposure->opened);
    throw CallRefused();
  }
  if (side.unfenced) ReportOpenEpoch(step, *side.unfenced, "is waiting for a fence");
  CheckNoStore(step, side);
  side.exposure = OpenGroupEpoch(step, view);
  BeginExposure(step, view.id, view.window, view.member, step.place(), {step.self.clock});
  for (const Member origin : side.exposure->group) {
    Visitor& visitor = side.visitors[origin];
    step.observer.Arrived(step.place(), MeetingOf(EpochPairing::kPostAndStart, view.id, origin,
                                                  view.member, ++visitor.posts));
    if (visitor.visits.empty()) continue;
    CheckNoCheckPair(step, *side.exposure, visitor.visits.front(), false);
    for (Transfer& transfer : std::exchange(visitor.visits.front().backlog, {})) {
      --step.state.ranks[transfer.access.place.rank].backlog;
      StartAfterPost(step, view.window, std::move(transfer));
    }
  }
}

void Start(Step& step, const WindowView& view) {
  Side& side = view.side;
  RequireNoActiveAccess(step, view);
  if (const Place* lock = AnyLockEpoch(side)) ReportOpenEpoch(step, *lock);
  if (side.access) throw CallRefused();
  side.access = OpenGroupEpoch(step, view);
  for (const Member member : side.access->group) {
    Side& target = view.window.sides[member];
    Visitor& visitor = target.visitors[view.member];
    visitor.visits.push_back({.start = step.place(), .nocheck = step.event.Has(flag::kNoCheck)});
    step.observer.Arrived(step.place(), MeetingOf(EpochPairing::kPostAndStart, view.id, view.member,
                                                  member, ++visitor.starts));
    if (visitor.posts < visitor.starts || !target.exposure) continue;
    const Stamp posted = EntryOf(target.exposure->opened);
    CheckNoCheckPair(step, *target.exposure, visitor.visits.back(),
                     step.self.clock.Observes(posted));
  }
}

void EnterComplete(Step& step, const WindowView& view) {
  if (!view.side.access) RefuseUnpaired(step, "MPI_Win_start");
  for (const Member member : view.side.access->group) {
    Visitor& visitor = view.window.sides[member].visitors[view.member];
    visitor.visits.back().completed = step.self.clock;
    step.observer.Arrived(step.place(), MeetingOf(EpochPairing::kCompleteAndWait, view.id,
                                                  view.member, member, visitor.starts));
  }
}

void LeaveWait(Step& step, const WindowView& view) {
  Side& side = view.side;
  for (const Member origin : side.exposure->group) {
    Visitor& visitor = side.visitors[origin];
    const Meeting meeting =
        MeetingOf(EpochPairing::kCompleteAndWait, view.id, origin, view.member, visitor.posts);
    step.observer.Arrived(step.place(), meeting);
    step.Await(meeting);
    step.self.clock.Join(*visitor.visits.front().completed);
    visitor.visits.pop_front();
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
  const Side& side = window.sides[member];
  if (event.op == Op::kWinWait || event.op == Op::kWinTest) {
    for (const Member origin : side.exposure->group) {
      const std::deque<Visit>& visits = side.visitors.at(origin).visits;
      if (visits.empty() || !visits.front().completed) wait.For(window.sides[origin].rank);
    }
  } else if (event.op == Op::kWinStart || event.op == Op::kWinComplete) {
    for (const Member target : side.access->group) {
      const Visitor& visitor = window.sides[target].visitors.at(member);
      if (visitor.posts >= visitor.starts) continue;
      if (wait.unbuffered() || AdmitsLoadsAndStores(state, window) ||
          (event.op == Op::kWinComplete &&
           std::ranges::any_of(visitor.visits.back().backlog, &Transfer::fetches))) {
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
        const std::int64_t number = view.window.sides[target].visitors[view.member].starts;
        step.Await(MeetingOf(EpochPairing::kPostAndStart, view.id, view.member, target, number));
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

const Place& RequireActiveEpoch(Step& step, const WindowView& view, Member target) {
  const Side& side = view.side;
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
  Side& side = view.side;
  Side& target = view.window.sides[transfer.access.manner.target];
  if (side.access) {
    side.access->fetches |= transfer.fetches();
    Visitor& visitor = target.visitors[view.member];
    if (visitor.posts >= visitor.starts)
      return StartAfterPost(step, view.window, std::move(transfer));
    return Defer(step, std::move(transfer), visitor.visits.back().backlog);
  }
  if (!side.unfenced) side.unfenced = step.place();
  if (target.fences >= side.fences) return StartAfterFence(step, view.window, transfer);
  transfer.fence = side.fences;
  Defer(step, std::move(transfer), target.fence_backlog);
}

void RequireNoEpoch(Step& step, const WindowView& view, bool fence_ends_it) {
  const Side& side = view.side;
  if (const Place* lock = AnyLockEpoch(side)) ReportOpenEpoch(step, *lock);
  if (side.exposure) ReportOpenEpoch(step, side.exposure->opened);
  if (side.access || !fence_ends_it) RequireNoActiveAccess(step, view);
}

void RequireNoActiveAccess(Step& step, const WindowView& view) {
  if (view.side.access) ReportOpenEpoch(step, view.side.access->opened);
  if (view.side.unfenced) ReportOpenEpoch(step, *view.side.unfenced, "is waiting for a fence");
}

void AbandonActiveEpochs(Step& step, const WindowView& view) {
  Side& side = view.side;
  step.driver.LandAt(step, view.window, side, side.incoming);
  for (Channel* channel : {&side.outgoing, &side.incoming, &side.exposed}) step.Close(*channel);
  side.exposure.reset();
  side.access.reset();
}

}  // namespace rmacheck::sim
