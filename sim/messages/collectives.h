// Collective calls: how they match, and what they order (rules 11, 12 and 18).
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

inline Flow FlowToReceiver(Op op) {
  if (SendsFromRoot(op)) return Flow::kRoot;
  return IsPrefixReduction(op) ? Flow::kLowerRanks : Flow::kAll;
}

// The members among `peers` whose data comes to this one, unless they are listed.
inline MemberRange SourcesOf(const Attendance& attendance, MemberRange peers) {
  if (attendance.flow == Flow::kRoot) return {attendance.root, attendance.root + 1};
  if (attendance.flow == Flow::kLowerRanks) return {0, attendance.member};
  return attendance.flow == Flow::kAll ? peers : MemberRange();
}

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
