// A datatype may join separate heap blocks into one buffer.
#pragma once

#include "recorder/mpi/buffer.h"

namespace rmacheck::recorder {

// Tells the trace of each block that a buffer with holes lies in. False if that is plainly one.
bool TouchSpannedBlocks(KnownBlocks& blocks, Datatype& type, const Buffer& buffer);

}  // namespace rmacheck::recorder
