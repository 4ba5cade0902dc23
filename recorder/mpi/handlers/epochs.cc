// The synchronisation calls of windows.
#include "recorder/accesses/thread_accesses.h"
#include "recorder/mpi/call.h"
#include "recorder/mpi/handlers.h"

namespace rmacheck::recorder::handlers {
namespace {

Window& SetWindow(Call& call, MPI_Win win, int asserts = 0) {
  constexpr std::pair<int, std::int64_t> kAsserts[] = {{MPI_MODE_NOCHECK, flag::kNoCheck},
                                                       {MPI_MODE_NOSTORE, flag::kNoStore},
                                                       {MPI_MODE_NOPUT, flag::kNoPut},
                                                       {MPI_MODE_NOPRECEDE, flag::kNoPrecede},
                                                       {MPI_MODE_NOSUCCEED, flag::kNoSucceed}};
  int unknown = asserts;
  for (const auto& [mode, bit] : kAsserts) {
    if ((asserts & mode) != 0) call.event.flags |= bit;
    unknown &= ~mode;
  }
  if (unknown != 0) call.Violates(Violation::kInvalidValue, "assertion", asserts);
  Windows::Entry& entry = call.Win(win);
  call.event.object = entry.number;
  return entry.state;
}

void Complete(Call& call, Window& window) {
  const Op op = call.event.op;
  if (Unlocks(op)) call.TakeEntryTime();
  if (!call.Make()) return;
  call.Finish();
  NamesTarget(op) ? window.fetches.CompleteTarget(call.recording, call.event.peer)
                  : window.fetches.CompleteAll(call.recording);
  if (Unlocks(op)) window.pending = Window::Pending::kAtOrigin;
  if (Unlocks(op)) window.locks = NamesTarget(op) ? std::max(window.locks - 1, 0) : 0;
}

}  // namespace

void WinFence(Call& call, int asserts, MPI_Win win) {
  Complete(call, SetWindow(call, win, asserts));
}

void WinPostOrStart(Call& call, MPI_Group group, int asserts, MPI_Win win) {
  SetWindow(call, win, asserts);
  Groups::Entry* entry = call.objects.groups.Find(group);
  if (entry == nullptr && group != MPI_GROUP_EMPTY)
    call.NoteUnknownHandle(group, MPI_GROUP_NULL, "group");
  if (entry != nullptr) {
    auto& members = entry->state.members;
    if (members == nullptr && entry->alive)
      members = std::make_shared<Details>(Details{.group = WorldRanks(group)});
    call.event.details = members;
  }
  call.Make();
}

// Global Arrays flushes all its windows after each operation. A flush that completes nothing is
// left out, once another has shown that it is legal there.
void WinCompleteAll(Call& call, MPI_Win win) {
  Window& window = SetWindow(call, win);
  const Op op = call.event.op;
  if (!IsPassiveTarget(op) || Unlocks(op) || window.locks == 0 || settings.thorough)
    return Complete(call, window);
  const auto left = CompletesAtTarget(op) ? Window::Pending::kNowhere : Window::Pending::kAtTargets;
  if (window.pending > left) {
    Complete(call, window);
    if (call.result() == MPI_SUCCESS) window.pending = left;
  } else if (!call.Forward()) {
    call.WriteAfterwards();
  }
}

void WinWait(Call& call, MPI_Win win) {
  SetWindow(call, win);
  call.Make();
}

void WinTest(Call& call, MPI_Win win, int* done) {
  SetWindow(call, win);
  if (call.event.object == kNullHandle) {
    call.Make();
  } else if (!call.Forward() || *done) {
    call.WriteAfterwards();
  }
}

void WinLock(Call& call, int lock_type, int target, int asserts, MPI_Win win) {
  if (lock_type == MPI_LOCK_EXCLUSIVE) {
    call.event.flags |= flag::kExclusive;
  } else if (lock_type != MPI_LOCK_SHARED) {
    call.Violates(Violation::kInvalidValue, "lock type", lock_type);
  }
  call.event.peer = ToRank(target);
  WinLockAll(call, asserts, win);
}

void WinLockAll(Call& call, int asserts, MPI_Win win) {
  Window& window = SetWindow(call, win, asserts);
  if (call.Make()) ++window.locks;
}

void WinCompleteTarget(Call& call, int target, MPI_Win win) {
  call.event.peer = ToRank(target);
  Complete(call, SetWindow(call, win));
}

void WinSync(Call& call, MPI_Win win) {
  SetWindow(call, win);
  call.Site();
  EventLog& log = call.recording.log;
  if (log.Repeats(call.event) &&
      (!call.recording.accesses || ThreadAccesses::OfThisThread().buffer.HasOnlyPolled())) {
    log.MarkRepeated();
    call.Forward();
    return;
  }
  call.TakeEntryTime();
  if (!call.Make(/*amended_later=*/true)) return;
  call.Finish();
  log.ReturnAtNextEvent({call.index(), call.event});
}

}  // namespace rmacheck::recorder::handlers
