// Passive target synchronisation: locks, flushes and MPI_Win_sync (rules 5, 7, 15 to 17 and A2).
// A lock is granted as late as it can be: when a call has to complete an operation under it.
#pragma once

#include "sim/step.h"

namespace rmacheck::sim {

void EnterPassiveCall(Step& step);
void WaitForPassiveCall(const State& state, const Event& event, Wait& wait);
// Whether leaving the call takes a lock, or lands or looks at data.
bool PassiveCallDependsOnWindow(const State& state, const Event& event);
void LeavePassiveCall(Step& step);

void IssuePassive(Step& step, const WindowView& view, Link& link, Transfer&& transfer);
// For the request of a fetch from `target`.
void WaitForFetch(const State& state, Rank origin, LockName target, Wait& wait);
void FinishFetch(Step& step, LockName target, Channel channel);

// An unlock lets others in before it returns, and by then they may have taken their own times. So
// it counts as made when it is entered, unless a fetched value has shown otherwise.
bool IsOrderedByEntry(const State& state, const Event& event);

// Null if there is none.
const LockEpoch* EpochFor(const Side& side, Member target);
const Place* AnyLockEpoch(const Side& side);

// Grants the calling rank a lock that it is waiting for, if nobody is in the way.
bool TryGrant(Step& step, LockName lock);
// The run is over. Starts the operations that wait for locks which nobody holds against them.
void StartBacklogs(Step& step);
// The window is being freed.
void AbandonLocks(Step& step, const WindowView& view);

// The current call can block, so the rank's locks may be part of a deadlock.
void NoteHoldAndWait(Step& step, std::optional<LockName> wanted);

// What precedes the passive writes issued so far to a target, and in a shared window its syncs too.
Clock WritesIssuedTo(const State& state, LockName target);

// A fetch saw a value that no operation is known to have written. Adds the order that the stores
// to its bytes have published. `touched` is when the bytes' value was last known.
void LearnOfStores(State& state, Values& values, const Access& fetch, bool contradicted,
                   std::int64_t touched, Clock& learned);

}  // namespace rmacheck::sim
