#include "sim/shmem/locks.h"

#include <algorithm>

#include "sim/order/protection.h"
#include "sim/shmem/ordering.h"
#include "sim/shmem/symmetric.h"

namespace rmacheck::sim {
namespace {

LockName NamedLock(Step& step) {
  const ByteRange word = CheckedRange(step.event.offset, 1);
  Shmem& shmem = step.state.shmem;
  const auto [entry, is_new] =
      shmem.lock_numbers.try_emplace(RequireSymmetric(step, {word.begin, word.end}, "lock"),
                                     static_cast<Member>(shmem.locks.size()));
  if (is_new) shmem.locks.emplace_back();
  return {shmem.window, entry->second};
}

}  // namespace

void AskForLock(Step& step) {
  const WindowView view = UseSymmetricMemory(step);
  const LockName lock = NamedLock(step);
  const bool waits = step.event.op == Op::kSetLock;
  if (waits) step.driver.MayBlock(step, lock);
  const CompletionGroup completion = step.state.OpenCompletion();
  step.process.open_locks.push_back(
      {lock, LockMode::kExclusive, {step.event.site, step.event.op}, completion});
  if (!waits) return;
  Access access = step.NewAccess({.role = Role::kLockEpoch,
                                  .writes = true,
                                  .lock = LockMode::kExclusive,
                                  .object = lock.window,
                                  .target = lock.target},
                                 {lock.target, lock.target + 1}, completion);
  access.space = view.window.epochs;
  step.Begin(access);
}

void WaitForLock(const State& state, const Event& event, Wait& wait) {
  // A test would have gone on without the lock.
  if (event.op == Op::kTestLock && wait.complete()) return;
  const auto name = NameOf(state, state.ProcessOf(event.rank).rank, event.offset);
  if (!name) return;
  const SymmetricLock& lock = state.shmem.locks[state.shmem.lock_numbers.at(*name)];
  if (lock.holder) wait.For(lock.holder->process);
}

void TakeLock(Step& step) {
  const LockName name = NamedLock(step);
  SymmetricLock& lock = step.state.shmem.locks[name.target];
  Clock& clock = step.self.clock;
  // A hold that is known to have begun has to end first, in any schedule.
  for (const auto& [holder, hold] : lock.history.holds) {
    if (clock.Forces({holder, hold.granted})) clock.Join(hold.released);
  }
  clock.Join(lock.history.unlocks.clock(), Order::kLucky);
  lock.holder = step.place();
  step.self.holds = std::make_shared<const Hold>(
      Hold{name, LockMode::kExclusive, step.self.tick, step.self.holds});
  step.driver.HoldingSymmetricLock(step);
}

void ClearLock(Step& step) {
  Quiet(step, kNullHandle);
  const LockName name = NamedLock(step);
  SymmetricLock& lock = step.state.shmem.locks[name.target];
  if (!lock.holder || lock.holder->process != step.process.rank) {
    std::vector<Location> context;
    if (lock.holder) context.push_back({*lock.holder, "holds it"});
    return step.Report(Kind::kEpochMisuse,
                       "shmem_clear_lock is given a lock that this PE does not hold",
                       "clear each lock once, on the PE that has set it", std::move(context));
  }
  step.driver.ReleasingSymmetricLock(step);
  const CallInstance holder = *std::exchange(lock.holder, std::nullopt);
  lock.history.unlocks.Add(step.self.clock);
  lock.history.holds[holder.rank] = {LeaveTick(holder.index), step.self.clock};
  std::vector<OpenLock>& open = step.process.open_locks;
  const auto own = std::ranges::find(open, name, &OpenLock::lock);
  step.Close(own->completion);
  open.erase(own);
  Holds& holds = step.state.ranks[holder.rank].holds;
  holds = Without(holds, name);
}

}  // namespace rmacheck::sim
