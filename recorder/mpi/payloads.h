// What a message's event says of its contents and of its match.
#pragma once

#include "recorder/mpi/buffer.h"

namespace rmacheck::recorder {

void AddSentPayload(const KnownBlocks& blocks, const Buffer& buffer, Event& event);

void AddMatch(const MPI_Status& status, Event& event);

// For a receive that has completed. flag::kStatusIgnored must be set already.
void AddReceived(const KnownBlocks& blocks, const Buffer& buffer, bool wildcard,
                 const MPI_Status& status, Event& event);

}  // namespace rmacheck::recorder
