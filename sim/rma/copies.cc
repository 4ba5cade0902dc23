#include "sim/rma/copies.h"

#include "sim/memory/intent.h"

namespace rmacheck::sim {
namespace {

void Touch(Step& step, Access access, Role role, Space space, Copy& copy) {
  access.kind.role = role;
  access.space = space;
  access.completion = access.kind.writes ? step.Ensure(copy.unpublished) : step.CallCompletion();
  step.Begin(access, copy.refreshed);
}

ByteSet Whole(const WindowMember& side) {
  if (side.size > 0) return {side.base, side.base + side.size};
  return {side.regions.begin()->first, side.regions.rbegin()->second.end};
}

}  // namespace

void TouchPrivateCopies(Step& step, const Access& local) {
  State& state = step.state;
  const bool in_shared_window = local.space != step.process.rank;
  if (in_shared_window ? !state.instrumented : !state.separate) return;
  if (IsIntended(state, local.space, {local.bytes.begin(), local.bytes.end()})) return;
  for (const Loan& loan : step.process.memory.loans) {
    Window& window = state.windows.at(loan.window);
    WindowMember& side = window.sides[loan.member];
    if (in_shared_window) {
      if (window.shared_memory != local.space ||
          local.kind.Has(trait::kPolling | trait::kHardware)) {
        continue;
      }
      Touch(step, local, Role::kPrivateCopy, window.shared_copies, step.process.shared_windows);
    } else if (window.separate && Exposes(side, local.bytes)) {
      Touch(step, local, Role::kPrivateCopy, side.copies, side.private_copy);
      if (!local.kind.writes) continue;
      Access anywhere = local;
      anywhere.bytes = Whole(side);
      Touch(step, anywhere, Role::kPrivateWhole, side.copies, side.private_copy);
    }
  }
}

void TouchPublicCopy(Step& step, const Window& window, const Access& access,
                     const StartClocks& past) {
  if (window.shared() || !window.separate) return;
  Access copy = access;
  copy.kind.role = Role::kPublicCopy;
  copy.space = window.sides[access.kind.target].copies;
  step.observer.Began(copy, past, step.state.ranks[access.place.rank].holds);
}

void PublishStores(Step& step) {
  PublishSharedStores(step);
  if (step.state.separate && IsAnyOf(step.event.op, {Op::kWinPost, Op::kWinFence, Op::kWinUnlock,
                                                     Op::kWinUnlockAll, Op::kWinSync})) {
    step.Close(UseWindow(step).side.private_copy.unpublished);
  }
}

void RefreshCopies(Step& step) {
  RefreshSharedCopies(step);
  if (step.state.separate &&
      IsAnyOf(step.event.op, {Op::kWinWait, Op::kWinTest, Op::kWinFence, Op::kWinLock,
                              Op::kWinLockAll, Op::kWinSync})) {
    UseWindow(step).side.private_copy.refreshed.Join(step.self.clock);
  }
}

void PublishSharedStores(Step& step) { step.Close(step.process.shared_windows.unpublished); }

void RefreshSharedCopies(Step& step) {
  if (step.process.memory.aliases.empty()) return;
  Clock& refreshed = step.process.shared_windows.refreshed;
  if (!step.process.threaded) refreshed.Clear();
  refreshed.Join(step.self.clock);
}

}  // namespace rmacheck::sim
