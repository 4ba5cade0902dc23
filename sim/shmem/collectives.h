// What OpenSHMEM's collective calls have that MPI's lack: their arrays are symmetric, and other PEs
// may write to them as soon as they enter the call (rule 54; OpenSHMEM 1.5, "Collective Routines").
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// The current call joins a barrier of its team.
void JoinBarrier(Step& step);
// For Family::kCollective, and for the barrier of an active set.
void EnterTeamCollective(Step& step);
void LeaveTeamCollective(Step& step);
// Op::kTeamJoin.
void JoinTeam(Step& step);

}  // namespace rmacheck::sim
