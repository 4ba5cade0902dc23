// Where OpenSHMEM's calls enter the machine.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// False if MPI's rule for the operation is all that applies.
bool EnterShmemCall(Step& step);
// For Family::kShmem.
void WaitForShmemCall(const State& state, const Event& event, Wait& wait);
// Before the call finishes its part in a collective.
void LeaveShmemCall(Step& step);

}  // namespace rmacheck::sim
