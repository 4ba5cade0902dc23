// Requests, and the calls that start and finish them (rules 5 and 36, and A11; MPI 4.1,
// "Communication Completion").
#pragma once

#include <span>

#include "sim/core/step.h"

namespace rmacheck::sim {

void WaitForOperation(const State& state, Rank rank, const Operation& operation, Wait& wait);
// Leaves the completion group open, as the rest of the call may still need it.
void FinishOperation(Step& step, Operation& operation);
// Whether finishing it can take a call by another rank, beyond an unlock.
bool InvolvesOthers(const Operation& operation);

// Hands what the current call has set going to its request.
void MakeRequest(Step& step);
// The current call is in Form::kPersistent.
void MakePersistentRequest(Step& step);

// The requests that a call of Family::kCompletion finishes.
std::span<const Handle> AwaitedRequests(const Event& event);

// Family::kCompletion.
void EnterCompletion(Step& step);
void WaitForCompletion(const State& state, const Event& event, Wait& wait);
void LeaveCompletion(Step& step);

}  // namespace rmacheck::sim
