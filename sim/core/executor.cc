#include "sim/core/executor.h"

#include <algorithm>

#include "sim/core/step.h"
#include "sim/messages/requests.h"
#include "sim/rma/grants.h"
#include "sim/rma/locks.h"

namespace rmacheck::sim {

Executor::Executor(const TraceInfo& info) : Machine(info) { state_.has_accesses = true; }

void Executor::PromiseSharedLocks(Handle window) {
  const ContextId id = state_.processes.front().handles.live.at(window).membership.context;
  state_.windows.at(id).uncontended = true;
}

void Executor::ListGrants(Rank process, std::vector<Choice>& choices) const {
  for (const OpenLock& open : state_.processes[process].open_locks) {
    const Window& window = state_.windows.at(open.lock.window);
    if (window.uncontended) continue;
    const Member origin = state_.context(open.lock.window).group->MemberOf(process);
    const WindowMember& side = window.sides[origin];
    const bool all = open.lock.target == kAllMembers;
    const Member end = all ? static_cast<Member>(window.sides.size()) : open.lock.target + 1;
    for (Member target = all ? 0 : open.lock.target; target < end; ++target) {
      const auto link = side.links.find(target);
      const bool used = link != side.links.end();
      if (used && link->second.granted != 0) continue;
      const CallInstance& opened = EpochFor(side, target)->opened;
      choices.push_back({.move = {.kind = Move::Kind::kGrant,
                                  .actor = opened.rank,
                                  .which = open.lock.window,
                                  .option = target},
                         .call = opened,
                         .footprint = {kLockArena,
                                       open.lock.window,
                                       {target, target + 1},
                                       open.mode == LockMode::kExclusive},
                         .needed = (used && link->second.busy) || IsDirect(window, origin, target),
                         .possible = !Excludes(open.mode, window.sides[target].lock.mode)});
    }
  }
}

void Executor::ListMatches(Rank process, std::vector<Choice>& choices) const {
  ForEachPairing(state_, state_.processes[process], [&](Pairing pairing) {
    const CallInstance& receive = state_.messages.live.at(pairing.receive).receive->place;
    const Member source = state_.messages.live.at(pairing.send).send->envelope.source;
    choices.push_back({.move = {.kind = Move::Kind::kMatch,
                                .actor = receive.rank,
                                .which = receive.index,
                                .option = source},
                       .call = receive,
                       .footprint = {kMailboxArena, process},
                       .pairing = pairing});
  });
}

Clock Executor::CauseOf(const Choice& match) const {
  Clock cause = state_.messages.live.at(match.pairing.send).send->clock;
  cause.Join(state_.messages.live.at(match.pairing.receive).posted);
  return cause;
}

Clock Executor::Make(const Choice& choice, Observer& observer) {
  const bool grants = choice.move.kind == Move::Kind::kGrant;
  const Event none{.rank = grants ? choice.call.rank : choice.call.process};
  Step step = StepOf(none, observer);
  if (!grants) {
    Pair(step, choice.pairing);
    return {};
  }
  const auto window = static_cast<ContextId>(choice.move.which);
  const auto target = static_cast<Member>(choice.move.option);
  const Member origin = state_.context(window).group->MemberOf(choice.call.process);
  Grant(step, window, origin, target);
  return state_.windows.at(window).sides[origin].links.at(target).gate;
}

bool Executor::MakeForcedMatch(Rank process, Observer& observer) {
  if (state_.messages.unreceived.empty()) return false;
  std::vector<Choice> matches;
  ListMatches(process, matches);
  const auto forced = std::ranges::find_if(matches, [&](const Choice& match) {
    return state_.messages.live.at(match.pairing.receive).receive->pattern.source != kAny;
  });
  if (forced != matches.end()) Make(*forced, observer);
  return forced != matches.end();
}

void Executor::Withdraw(Rank process, Handle request) {
  Process& owner = state_.processes[process];
  const MessageId id = std::exchange(owner.handles.live.at(request).operation.receive, 0);
  std::erase(owner.open_wildcards, id);
  std::erase_if(state_.messages.unsent, [&](const auto& entry) { return entry.second == id; });
  state_.messages.live.erase(id);
}

void Executor::ForgetBlock(Rank process, std::int64_t address) {
  Memory& memory = state_.processes[process].memory;
  memory.blocks.erase(address);
  for (const Loan& loan : memory.loans) {
    state_.windows.at(loan.window).sides[loan.member].regions.erase(address);
  }
}

}  // namespace rmacheck::sim
