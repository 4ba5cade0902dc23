#include "sim/rma/completion.h"

#include <algorithm>

#include "sim/messages/requests.h"

namespace rmacheck::sim {

bool Enables(const State& state, const Event& call, const Place& issue, LockName target) {
  const Process& process = state.ProcessOf(call.rank);
  if (issue.process != process.rank) return false;
  const auto& live = process.handles.live;
  if (FamilyOf(call.op) == Family::kCompletion) {
    return std::ranges::any_of(AwaitedRequests(call), [&](Handle handle) {
      const auto request = live.find(handle);
      return request != live.end() && request->second.created.SameCall(issue);
    });
  }
  const bool covers = IsAnyOf(call.op, {Op::kWinFlush, Op::kWinFlushLocal, Op::kWinUnlock})
                          ? call.peer == target.target
                          : IsAnyOf(call.op, {Op::kWinFlushAll, Op::kWinFlushLocalAll,
                                              Op::kWinUnlockAll, Op::kWinFree});
  const auto window = covers ? live.find(call.object) : live.end();
  return window != live.end() && window->second.membership.context == target.window;
}

std::vector<Place> UnflushedUpdates(const State& state, Rank process, const Event* call) {
  std::vector<Place> updates;
  const auto add = [&](const Place& issue, LockName target) {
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
  std::ranges::sort(updates, {}, &Place::serial);
  return updates;
}

}  // namespace rmacheck::sim
