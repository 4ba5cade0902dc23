#include "sim/rma/pending.h"

#include <algorithm>

#include "sim/messages/requests.h"
#include "sim/rma/atomics.h"
#include "sim/rma/locks.h"
#include "sim/rma/one_sided.h"
#include "sim/shmem/ordering.h"

namespace rmacheck::sim {

namespace {

bool Covers(const Event& call, Member target) {
  return !NamesTarget(call.op) || call.peer == target;
}

}  // namespace

void PendingOperation::Issue(const State& state, const Event& call) {
  access.place = state.NextPlace(call);
  // OpenSHMEM carries out every operation in the end.
  if (IsShmem(call.form)) {
    access.kind = AccessKindOf(call, state.shmem.window, {}, kNullHandle);
    return;
  }
  const auto& live = state.ProcessOf(call.rank).handles.live;
  const auto window = FamilyOf(call.op) == Family::kOneSided ? live.find(call.object) : live.end();
  if (window == live.end()) return;
  const auto [id, member] = window->second.membership;
  const WindowMember& side = state.windows.at(id).sides[member];
  access.kind = AccessKindOf(call, id, side, kNullHandle);
  enabled = EpochFor(side, access.kind.target) == nullptr;
}

void PendingOperation::Begin(const Access& begun, const StartClocks& before, int parts) {
  access = begun;
  past = before.issue;
  // A grant is a move of its own, which need not come before the issue in other schedules.
  if (before.gate != nullptr && access.kind.lock == LockMode::kNone) past.Join(*before.gate);
  unlanded = (1U << parts) - 1;
}

bool PendingOperation::IsOrderedAfter(const PendingOperation& earlier) const {
  const CallInstance& first = earlier.access.place;
  const CallInstance& second = access.place;
  const bool issued_later = first.rank == second.rank
                                ? first.index < second.index
                                : first.process == second.process && past.Observes(EntryOf(first));
  return issued_later && AreAppliedInOrder(first.op, earlier.access.kind, second.op, access.kind);
}

bool PendingOperation::IsDeliveredAfter(const PendingOperation& earlier) const {
  return IsDelivered(earlier.access, [&](Stamp stamp) { return past.Forces(stamp); });
}

bool Completes(const State& state, const Event& call, const Access& access) {
  const RankState& self = state.ranks[call.rank];
  if (self.refused && self.tick == EnterTick(self.place.index)) return false;
  if (IsShmem(call.form) || IsShmem(access.place.form))
    return CompletesOnContext(state, call, access);
  const auto& live = state.ProcessOf(call.rank).handles.live;
  const bool own = access.place.process == self.place.process;
  const bool own_fetch = own && access.early_completion != kNoCompletion;
  if (FamilyOf(call.op) == Family::kCompletion) {
    return own_fetch && std::ranges::any_of(AwaitedRequests(call), [&](Handle request) {
             return live.at(request).operation.completion == access.early_completion;
           });
  }
  const bool frees = call.op == Op::kWinFree;
  const bool outgoing = own && (CompletesAtOrigin(call.op) || frees);
  const bool incoming =
      access.kind.target == self.place.process && (CompletesIncoming(call.op) || frees);
  if (!outgoing && !incoming) return false;
  const auto [id, member] = live.at(call.object).membership;
  if (access.kind.object != id || frees) return access.kind.object == id;
  if (CompletesIncoming(call.op) &&
      access.completion == state.windows.at(id).sides[member].incoming)
    return true;
  // A flush completes another thread's operation only if that operation happens before it.
  const bool known =
      !IsPassiveTarget(call.op) || Unlocks(call.op) || self.clock.Observes(EntryOf(access.place));
  return outgoing && known && Covers(call, access.kind.target) &&
         (own_fetch || CompletesAtTarget(call.op));
}

bool Enables(const State& state, const Event& call, const CallInstance& issue, LockName target) {
  const Process& process = state.ProcessOf(call.rank);
  if (issue.process != process.rank) return false;
  const auto& live = process.handles.live;
  if (FamilyOf(call.op) == Family::kCompletion) {
    return std::ranges::any_of(AwaitedRequests(call), [&](Handle handle) {
      const auto request = live.find(handle);
      return request != live.end() && request->second.created.SameCall(issue);
    });
  }
  const bool covers =
      (IsPassiveTarget(call.op) && CompletesAtOrigin(call.op) && Covers(call, target.target)) ||
      call.op == Op::kWinFree;
  const auto window = covers ? live.find(call.object) : live.end();
  return window != live.end() && window->second.membership.context == target.window;
}

std::vector<CallInstance> UnflushedUpdates(const State& state, Rank process, const Event* call) {
  std::vector<CallInstance> updates;
  const auto add = [&](const CallInstance& issue, LockName target) {
    // A rank that was stopped right after the issue may have been about to flush.
    if (issue.SameCall(state.ranks[issue.rank].place)) return;
    if (call == nullptr || !Enables(state, *call, issue, target)) updates.push_back(issue);
  };
  for (const Loan& loan : state.processes[process].memory.loans) {
    for (const auto& [target, link] : state.windows.at(loan.window).sides[loan.member].links) {
      if (link.unflushed) add(*link.unflushed, {loan.window, target});
      for (const Handle handle : link.requests) {
        const auto request = state.processes[process].handles.live.find(handle);
        if (request != state.processes[process].handles.live.end() &&
            request->second.created.op != Op::kGet)
          add(request->second.created, {loan.window, target});
      }
    }
  }
  std::ranges::sort(updates, {}, &CallInstance::serial);
  return updates;
}

}  // namespace rmacheck::sim
