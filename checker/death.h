// Jobs that ended early.
#pragma once

#include "checker/result.h"
#include "traces/trace.h"

namespace rmacheck {

// Whether it says that a rank has died inside a call.
bool IsDeath(const sim::Finding& finding);

// Adds the call's arguments, what was pending and whose fault it is to the finding, if there is
// one.
void ExplainDeath(const Trace& trace, Result& result);

// The job is meant to end early. If it has, that is no fault and no obstacle to a clean verdict;
// all that was found before it stands.
void ExcuseAbort(const TraceInfo& info, Result& result);

}  // namespace rmacheck
