// What a flush does besides completing: it obliges MPI to land operations (sim/rma/completion.h),
// and it ends those of its rank's other threads.
#include "sim/rma/completion.h"

#include <algorithm>

#include "models/interpreter/model_state.h"

namespace rmacheck::model {

bool World::Enables(const Event& call, const Pending& pending) const {
  return sim::Enables(
      state(), call,
      {.index = pending.index, .rank = pending.actor, .process = ProcessOf(pending.actor)},
      pending.lock);
}

void World::Enable(const Event& call) {
  for (auto pending = pending_.begin(); pending != pending_.end(); ++pending) {
    if (pending->enabled || !Enables(call, *pending)) continue;
    // The other thread may as well have issued it after this call, so that order has to be tried.
    if (!ClockOf(call.rank).Observes({pending->actor, sim::EnterTick(pending->index)}))
      assumptions().NoteThreadsSynchronise();
    pending->enabled = true;
    // A wait for its request also needs the atomics that it has to follow.
    for (auto earlier = pending_.begin(); earlier != pending; ++earlier) {
      earlier->enabled |= earlier->actor == pending->actor && earlier->call->op != Op::kPut &&
                          IsAtomic(pending->call->op) && earlier->target.Overlaps(pending->target);
    }
  }
}

// An `await` stands for a loop, whose next flush would enable what other threads have issued since.
bool World::HasToLand(const Pending& pending) const {
  return pending.enabled || std::ranges::any_of(pending_, [&](const Pending& fetch) {
           return program().code[fetch.label].awaits && fetch.lock == pending.lock &&
                  ProcessOf(fetch.actor) == ProcessOf(pending.actor);
         });
}

void World::NoteFlush(const Event& call) {
  const bool all = IsAnyOf(call.op, {Op::kWinFlushAll, Op::kWinFlushLocalAll, Op::kWinUnlockAll});
  if (!all && !IsAnyOf(call.op, {Op::kWinFlush, Op::kWinFlushLocal, Op::kWinUnlock})) return;
  monitor_->Flushed(state().ranks[call.rank],
                    {state().ProcessOf(call.rank).handles.MembershipIn(call.object).context,
                     all ? sim::kAllMembers : static_cast<sim::Member>(call.peer)},
                    !IsAnyOf(call.op, {Op::kWinFlushLocal, Op::kWinFlushLocalAll}));
}

}  // namespace rmacheck::model
