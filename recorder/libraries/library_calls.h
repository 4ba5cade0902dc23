// Where the functions of library_calls.def enter the recorder.
#pragma once

#include "recorder/preload/interface.h"
#include "traces/event.h"

namespace rmacheck::recorder {

Word OnLibraryCall(int row, const Forwarded& real, Origin origin);

// The current thread has opened or closed a file through MPI, perhaps for such a library.
void NoteOpenForLibrary(Handle file);
void NoteCloseForLibrary(Handle file);

}  // namespace rmacheck::recorder
