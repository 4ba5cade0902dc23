// The story of a rank that died inside an MPI call.
#pragma once

#include "checker/result.h"
#include "traces/trace.h"

namespace rmacheck {

// Whether it says that a rank has died inside a call.
bool IsDeath(const sim::Finding& finding);

// Adds the call's arguments, what was pending and whose fault it is to the finding, if there is
// one.
void ExplainDeath(const Trace& trace, Result& result);

}  // namespace rmacheck
