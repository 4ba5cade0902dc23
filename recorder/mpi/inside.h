// What the MPI library does inside a call of the program's.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// Makes the call, and records it if the recording is deep.
int MadeByLibrary(Invocation& invocation);

void OnFileActivity(const FileActivity& activity, Origin origin);

}  // namespace rmacheck::recorder
