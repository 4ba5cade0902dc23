#include "sim/rma/grants.h"

#include <algorithm>

#include "sim/rma/locks.h"
#include "sim/rma/one_sided.h"

namespace rmacheck::sim {

bool IsDirect(const Window& window, Member origin, Member target) {
  return origin == target || window.shared();
}

void WaitForGrant(const Window& window, Member origin, Member target, Wait& wait) {
  const WindowMember& side = window.sides[origin];
  const auto link = side.links.find(target);
  if (link != side.links.end() && link->second.granted != 0) return;
  const WindowMember& owner = window.sides[target];
  if (!owner.created) return wait.For(owner.rank);
  const LockEpoch& epoch = *EpochFor(side, target);
  if (epoch.nocheck || window.uncontended) return;
  if (Excludes(epoch.mode, owner.lock.mode)) {
    for (const Member holder : owner.lock.holders) {
      if (!wait.settled()) wait.For(window.sides[holder].rank);
    }
  } else {
    wait.driver().WaitForFreeLock(window, origin, target, wait);
  }
}

void Grant(Step& step, ContextId id, Member origin, Member target) {
  Window& window = step.state.windows.at(id);
  WindowMember& side = window.sides[origin];
  OriginTargetState& link = side.links[target];
  if (link.granted != 0) return;
  const LockEpoch& epoch = *EpochFor(side, target);
  const RankState& rank = step.state.ranks[epoch.opened.rank];
  WindowMember& owner = window.sides[target];
  Lock& lock = owner.lock;
  link.granted = rank.tick;
  link.gate = owner.creation;
  std::vector<std::pair<Stamp, const Clock*>> holds;
  if (!epoch.nocheck && !window.uncontended) {
    lock.history.ForEachExcluded(epoch.mode, [&](const LockHistory& history) {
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
  OriginTargetState& link = view.side.links[target];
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
  if (!EpochFor(view.side, target)->nocheck) step.driver.Holding(step, view, target);
}

void ReleaseLock(Step& step, const WindowView& view, Member target) {
  OriginTargetState& link = view.side.links[target];
  const LockEpoch& epoch = *EpochFor(view.side, target);
  const bool held = link.granted != 0 && !epoch.nocheck && !view.window.uncontended;
  step.driver.Releasing(step, view, target, held);
  if (held) {
    Lock& lock = view.window.sides[target].lock;
    lock.history.of(epoch.mode).unlocks.Add(step.self.clock);
    lock.holders.erase(view.member);
    if (lock.holders.empty()) lock.mode = LockMode::kNone;
  }
  link.granted = 0;
  link.known = false;
  link.gate.Clear();
}

void StartPassive(Step& step, Window& window, OriginTargetState& link, Transfer&& transfer) {
  if (!StartTransfer(step, window, transfer, link.gate)) return;
  link.space = transfer.access.space;
  step.driver.Started(step, std::move(transfer));
}

}  // namespace rmacheck::sim
