// Both libraries give one and the same request to every operation that completes at once. A wait on
// it could then stand for any of them.
#pragma once

#include "recorder/mpi/api.h"

namespace rmacheck::recorder {

// Replaces a complete request with a generalized one that has the same status.
void MakeUnique(MPI_Request* request);

// Generalized requests that end with this status.
MPI_Request PendingRequestWith(const MPI_Status& status);
MPI_Request CompleteRequestWith(const MPI_Status& status);

}  // namespace rmacheck::recorder
