// Follows the calls into an OpenMP runtime that the linker has wrapped. For libgomp these are all
// that there is to see; libomp tells the rest through its interface for tools.
#pragma once

#include "recorder/preload/interface.h"

namespace rmacheck::recorder {

Word OnOpenMpCall(instrument::OpenMpCall& call);

}  // namespace rmacheck::recorder
