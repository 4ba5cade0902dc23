// Opens this rank's trace.
#pragma once

#include "recorder/mpi/handles/objects.h"

namespace rmacheck::recorder {

// To be called once MPI is initialised. If the trace cannot be made, the process runs unrecorded.
void StartRecording(Origin origin);

// Opens the trace early, for the rank that the launcher names, to write an event of a call that the
// library will probably not return from.
void WriteBeforeInit(Event event, Origin origin);

// Only while there is a Recording.
extern Objects* recorded_objects;

// Says why, and lets every later call pass.
void RunUnrecorded(const char* reason);

}  // namespace rmacheck::recorder
