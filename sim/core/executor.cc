#include "sim/core/executor.h"

#include <algorithm>

#include "sim/core/step.h"
#include "sim/messages/requests.h"
#include "sim/rma/grants.h"
#include "sim/rma/locks.h"

namespace rmacheck::sim {

SteeredMachine::SteeredMachine(const TraceInfo& info) : Machine(info) {
  state_.has_accesses = true;
}

void SteeredMachine::PromiseSharedLocks(Handle window) {
  const ContextId id = state_.processes.front().handles.live.at(window).membership.context;
  state_.windows.at(id).uncontended = true;
}

void SteeredMachine::ListLockRequests(Rank process, std::vector<LockRequest>& requests) const {
  for (const OpenLock& open : state_.processes[process].open_locks) {
    const Window& window = state_.windows.at(open.lock.window);
    if (window.uncontended) continue;
    const Member origin = state_.context(open.lock.window).group->MemberOf(process);
    const Side& side = window.sides[origin];
    const bool all = open.lock.target == kAllMembers;
    const Member end = all ? static_cast<Member>(window.sides.size()) : open.lock.target + 1;
    for (Member target = all ? 0 : open.lock.target; target < end; ++target) {
      const auto link = side.links.find(target);
      const bool used = link != side.links.end();
      if (used && link->second.granted != 0) continue;
      requests.push_back({.window = open.lock.window,
                          .origin = origin,
                          .target = target,
                          .opened = EpochFor(side, target)->opened,
                          .mode = open.mode,
                          .needed = (used && link->second.busy) || IsDirect(window, origin, target),
                          .grantable = !Excludes(open.mode, window.sides[target].lock.mode)});
    }
  }
}

Clock SteeredMachine::Grant(const LockRequest& request, Observer& observer) {
  const Event none{.rank = request.opened.rank};
  Step step = StepOf(none, observer);
  sim::Grant(step, request.window, request.origin, request.target);
  return state_.windows.at(request.window).sides[request.origin].links.at(request.target).gate;
}

void SteeredMachine::Pair(Rank process, Pairing pairing, Observer& observer) {
  const Event none{.rank = process};
  Step step = StepOf(none, observer);
  sim::Pair(step, pairing);
}

void SteeredMachine::Withdraw(Rank process, Handle request) {
  Process& owner = state_.processes[process];
  const MessageId id = std::exchange(owner.handles.live.at(request).operation.receive, 0);
  std::erase(owner.open_wildcards, id);
  std::erase_if(state_.messages.unsent, [&](const auto& entry) { return entry.second == id; });
  state_.messages.live.erase(id);
}

void SteeredMachine::ForgetBlock(Rank process, std::int64_t address) {
  Memory& memory = state_.processes[process].memory;
  memory.blocks.erase(address);
  for (const Loan& loan : memory.loans) {
    state_.windows.at(loan.window).sides[loan.member].regions.erase(address);
  }
}

// Rules 5 and 6.
bool SteeredMachine::Completes(const Event& call, const Access& access) const {
  const RankState& self = state_.ranks[call.rank];
  if (self.refused && self.tick == EnterTick(self.place.index)) return false;
  const auto& live = state_.ProcessOf(call.rank).handles.live;
  const bool own = access.place.process == self.place.process;
  const bool own_fetch = own && access.early_channel != kNoChannel;
  if (FamilyOf(call.op) == Family::kCompletion) {
    return own_fetch && std::ranges::any_of(AwaitedRequests(call), [&](Handle request) {
             return live.at(request).operation.channel == access.early_channel;
           });
  }
  if (FamilyOf(call.op) != Family::kEpoch && call.op != Op::kWinFree) return false;
  const bool at_target = access.manner.target == self.place.process;
  if (!own && (!at_target ||
               !IsAnyOf(call.op, {Op::kWinFence, Op::kWinWait, Op::kWinTest, Op::kWinFree}))) {
    return false;
  }
  const auto [id, member] = live.at(call.object).membership;
  if (access.manner.object != id) return false;
  const bool named = call.peer == access.manner.target;
  const bool known = self.clock.Observes(EntryOf(access.place));
  const auto incoming = [&, id = id, member = member] {
    return access.channel == state_.windows.at(id).sides[member].incoming;
  };
  switch (call.op) {
    case Op::kWinUnlock:
      return named;
    case Op::kWinUnlockAll:
    case Op::kWinFree:
      return true;
    case Op::kWinFlush:
      return named && known;
    case Op::kWinFlushAll:
      return known;
    case Op::kWinFlushLocal:
      return named && known && own_fetch;
    case Op::kWinFlushLocalAll:
      return known && own_fetch;
    case Op::kWinFence:
      return own_fetch || incoming();
    case Op::kWinComplete:
      return own_fetch;
    case Op::kWinWait:
    case Op::kWinTest:
      return incoming();
    default:
      return false;
  }
}

}  // namespace rmacheck::sim
