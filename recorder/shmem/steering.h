// OpenSHMEM's calls in a steered run. Each operation is held back until rmacheck lands it. A wait
// is a loop of looks at its words, and a lock one of compare-and-swaps.
#pragma once

#include "recorder/process/settings.h"
#include "recorder/shmem/call.h"
#include "recorder/steering/asking.h"

namespace rmacheck::recorder {

inline bool IsSteered() { return settings.steering_channel != nullptr && !steering_has_ended; }

// Before a shmem_init, which would block where a rank that MPI has started could not be reached.
void AwaitOtherRanks(Origin origin);
// After it.
void SteerShmem(const Event& init);
// In place of the library. The Recording is not locked.
void MakeSteered(ShmemCall& call);
// The event has made or ended a block, a context or a team. It does nothing in other runs.
void TellOfShmemCreation(const Event& event);

}  // namespace rmacheck::recorder
