// The calls that open and close epochs.

#include "mpilib/mpi/windows.h"

namespace rmacheck::mpilib {

namespace {

Event EventOf(const Call& call, const Win& win) {
  return {.op = call.function.op, .rank = call.self.rank, .object = win.window->number};
}

// Waits as the machine says: by chance also for what the call could leave until later.
void Make(Win& win, const Event& event, std::int64_t patience) {
  MayYield();
  const Rules& rules = world->rules;
  job->Await([&] { return rules.CanMake(event, /*eager=*/!job->scheduler.IsOver(patience)); });
  // A lock that nobody holds is taken at once, unless that means taking every rank's.
  const bool eager = event.op == Op::kWinLock && rules.CanMake(event, true);
  Require(world->rules.Make(event, eager), MPI_ERR_RMA_SYNC);
  if (!CompletesAtOrigin(event.op)) return;
  Complete(win, NamesTarget(event.op) ? std::optional<int>(event.peer) : std::nullopt,
           CompletesAtTarget(event.op) || !IsPassiveTarget(event.op));
  if (std::exchange(win.polls, false) && !job->scheduler.is_steered()) job->Yield();
}

void MakeAtTarget(Call& call, Win& win, int target, std::int64_t flags) {
  if (target == MPI_PROC_NULL) return;
  Require(win.HasMember(target), MPI_ERR_RANK);
  Event event = EventOf(call, win);
  event.peer = target;
  event.flags = flags;
  Make(win, event, Locks(event.op) ? job->scheduler.ChoosePatience() : 0);
}

std::int64_t FlagsOf(int asserts) { return (asserts & MPI_MODE_NOCHECK) != 0 ? flag::kNoCheck : 0; }

void Lock(Call& call, int type, int target, int asserts, const Ptr<Win>& win) {
  Require(type == MPI_LOCK_SHARED || type == MPI_LOCK_EXCLUSIVE, MPI_ERR_LOCKTYPE);
  MakeAtTarget(call, *win, target,
               FlagsOf(asserts) | (type == MPI_LOCK_EXCLUSIVE ? flag::kExclusive : 0));
}

void LockAll(Call& call, int asserts, const Ptr<Win>& win) {
  Event event = EventOf(call, *win);
  event.flags = FlagsOf(asserts);
  Make(*win, event, 0);
}

void AtTarget(Call& call, int target, const Ptr<Win>& win) { MakeAtTarget(call, *win, target, 0); }
void AtAll(Call& call, const Ptr<Win>& win) { Make(*win, EventOf(call, *win), 0); }
// Its operations have to land before the targets' waits can end, so it needs their posts.
void EndAccess(Call& call, const Ptr<Win>& win) { Make(*win, EventOf(call, *win), INT64_MAX); }

// Ranks call it as they wait for their memory to change.
void Sync(Call&, const Ptr<Win>&) {
  if (!job->scheduler.is_steered()) job->Yield();
}

void Fence(Call&, int, const Ptr<Win>& win) {
  Window& window = *win->window;
  MayYield();
  Complete(*win, std::nullopt, /*at_target=*/true);
  Agree(window.context, win->member, Op::kWinFence, {}, [&](const Meeting&) {
    world->rules.MakeTogether(Op::kWinFence, window.number, window.context.sides[0]->ranks);
    return true;
  });
}

void PostOrStart(Call& call, const Ptr<Group>& group, int, const Ptr<Win>& win) {
  Event event = EventOf(call, *win);
  event.details =
      std::make_shared<const Details>(Details{.group = {group->ranks.begin(), group->ranks.end()}});
  MayYield();
  Require(world->rules.Make(event, false), MPI_ERR_RMA_SYNC);
  if (event.op == Op::kWinPost) return;
  // Nothing could hold back a store to shared memory until its target is ready.
  const std::int64_t patience =
      win->flavour == MPI_WIN_FLAVOR_SHARED ? INT64_MAX : job->scheduler.ChoosePatience();
  job->Await([&] {
    return job->scheduler.IsOver(patience) || world->rules.CanMake(event, /*eager=*/true);
  });
}

void Test(Call& call, const Ptr<Win>& win, int& done) {
  const Event event = EventOf(call, *win);
  done = world->rules.CanMake(event, false);
  done != 0 ? Make(*win, event, 0) : job->Yield();
}

#define EPOCH(name, server, op) FORM(MPI_Win_##name, server, op, kPlain)

const Functions kFunctions{EPOCH(lock, Lock, kWinLock),
                           EPOCH(lock_all, LockAll, kWinLockAll),
                           EPOCH(unlock, AtTarget, kWinUnlock),
                           EPOCH(unlock_all, AtAll, kWinUnlockAll),
                           EPOCH(flush, AtTarget, kWinFlush),
                           EPOCH(flush_all, AtAll, kWinFlushAll),
                           EPOCH(flush_local, AtTarget, kWinFlushLocal),
                           EPOCH(flush_local_all, AtAll, kWinFlushLocalAll),
                           EPOCH(sync, Sync, kWinSync),
                           EPOCH(fence, Fence, kWinFence),
                           EPOCH(post, PostOrStart, kWinPost),
                           EPOCH(start, PostOrStart, kWinStart),
                           EPOCH(complete, EndAccess, kWinComplete),
                           EPOCH(wait, AtAll, kWinWait),
                           EPOCH(test, Test, kWinTest)};

}  // namespace

}  // namespace rmacheck::mpilib
