// Collective calls: how they match, and what they order (rules 11, 12 and 18; MPI 4.1, Collective
// Communication, "Correctness").
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

inline Flow FlowToReceiver(Op op) {
  if (SendsFromRoot(op)) return Flow::kRoot;
  return IsPrefixReduction(op) ? Flow::kLowerRanks : Flow::kAll;
}

// The members among `peers` whose data comes to this one, unless they are listed.
inline MemberRange SourcesOf(const CollectiveEntry& joined, MemberRange peers) {
  if (joined.flow == Flow::kRoot) return {joined.root, joined.root + 1};
  if (joined.flow == Flow::kLowerRanks) return {0, joined.member};
  return joined.flow == Flow::kAll ? peers : MemberRange();
}

// The same for the calls that match as one collective.
Op MatchingOp(Op op);

// Family::kCollective.
void EnterCollective(Step& step, Membership membership, Operation& operation);

// Takes part in the context's next collective call, which by itself orders nothing. If the others
// made a different call or name another root, it reports that and throws RunDiverged.
CollectiveEntry JoinCollective(Step& step, Membership membership);
void WaitForCollective(const State& state, const CollectiveEntry& joined, Wait& wait);
void FinishCollective(Step& step, const CollectiveEntry& joined);

}  // namespace rmacheck::sim
