// OpenSHMEM's locks, which keep their holders apart and are tied to no data (rule 53;
// OpenSHMEM 1.5, "Distributed Locking Routines"). In a LockName, the lock's number stands for the
// target.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// The two halves of shmem_set_lock, and of a shmem_test_lock that has got the lock.
void AskForLock(Step& step);
void WaitForLock(const State& state, const Event& event, Wait& wait);
void TakeLock(Step& step);

void ClearLock(Step& step);

}  // namespace rmacheck::sim
