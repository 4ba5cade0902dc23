// How the recorder learns what an OpenMP runtime does.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

// A call into the runtime that the linker has wrapped. For libgomp these are all there is to see.
Word OnOpenMpCall(instrument::OpenMpCall& call);

// What ompt_start_tool returns: libomp tells the rest through OMPT, OpenMP 5's interface for tools.
void* OpenMpTool();

}  // namespace rmacheck::recorder
