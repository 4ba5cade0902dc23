// Collective calls: how they match, and what they order (rules 11, 12 and 18).
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// The same for the calls that match as one collective.
Op MatchingOp(Op op);

// Family::kCollective.
void EnterCollective(Step& step, Membership membership, Operation& operation);

// Takes part in the context's next collective call, which by itself orders nothing. If the others
// made a different call or name another root, it reports that and throws RunDiverged.
Attendance Attend(Step& step, Membership membership);
void WaitForCollective(const State& state, const Attendance& attendance, Wait& wait);
void FinishCollective(Step& step, const Attendance& attendance);

}  // namespace rmacheck::sim
