// Calls outside MPI_Init and MPI_Finalize, and a process that ends between the two.
#pragma once

#include <atomic>

#include "recorder/mpi/table.h"
#include "recorder/preload/interface.h"
#include "traces/event.h"

namespace rmacheck::recorder {

// MPI_Finalize has returned.
inline constinit std::atomic<bool> mpi_is_finalized = false;

// With a session, MPI may be used at any time.
void NoteSession();

// These two write a violation unless the call is allowed at that time. The second says if it did.
void CheckCallBeforeInit(const Row& row, const Invocation& invocation);
bool CheckCallAfterFinalize(const Row& row, const Invocation& invocation);

// Has a violation written if the process exits with success but without MPI_Finalize.
void WatchForMissingFinalize(SiteId init);

}  // namespace rmacheck::recorder
