#pragma once

#include "checker/result.h"

namespace rmacheck {

// The job is meant to end early. If it has, that is no fault and no obstacle to a clean verdict;
// all that was found before it stands.
void ExcuseAbort(const TraceInfo& info, Result& result);

}  // namespace rmacheck
