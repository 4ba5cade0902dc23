// Passive target synchronisation: locks, flushes and MPI_Win_sync (rules 5, 7, 15 to 17 and A2;
// MPI 4.1, "Lock" and "Flush and Sync"). A lock is granted as late as it can be: when a call has to
// complete an operation under it.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

void EnterPassiveCall(Step& step);
void WaitForPassiveCall(const State& state, const Event& event, Wait& wait);
void LeavePassiveCall(Step& step);

void IssuePassive(Step& step, const WindowView& view, OriginTargetState& link, Transfer&& transfer);
// For the request of a fetch from `target`.
void WaitForFetch(const State& state, Rank origin, LockName target, Wait& wait);
void FinishFetch(Step& step, LockName target, CompletionGroup completion);

// In the window's space of epochs, where a byte stands for a member.
ByteSet MembersOf(const Window& window, Member target);
MemberRange TargetsLockedAtOnce(const Window& window, Member origin, const Event& event,
                                bool unbuffered);

// Null if there is none.
const LockEpoch* EpochFor(const WindowMember& side, Member target);
const CallInstance* AnyLockEpoch(const WindowMember& side);

// The window is being freed.
void AbandonLocks(Step& step, const WindowView& view);

}  // namespace rmacheck::sim
