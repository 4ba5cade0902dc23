// Begins to record MPI calls.
#pragma once

#include <string>

#include "recorder/mpi/handles/objects.h"
#include "recorder/process/start.h"

namespace rmacheck::recorder {

// To be called once MPI is initialised. If the trace cannot be made, the process runs unrecorded.
void StartRecordingMpi(Origin origin);
// For a recorded PE that has not called MPI_Init. True if shmem_init has done that for it.
bool FollowMpiOfShmem();

std::string LibraryVersion();

// Null until one of those two has succeeded.
extern Objects* recorded_objects;

}  // namespace rmacheck::recorder
