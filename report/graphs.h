// A timeline in the formats of other viewers.
#pragma once

#include <iosfwd>

#include "checker/witness/timeline.h"

namespace rmacheck {

// The Trace Event JSON that Perfetto opens.
void WritePerfetto(const TraceInfo& info, const Timeline& timeline, std::ostream& out);

// The order of the calls, for Graphviz.
void WriteDot(const TraceInfo& info, const Timeline& timeline, std::ostream& out);

}  // namespace rmacheck
