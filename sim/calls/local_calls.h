// Family::kLocal: packing, local reductions, and the query that shows a rank another's memory.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

void EnterLocalCall(Step& step);
void WaitForSharedQuery(const State& state, const Event& event, Wait& wait);
void LeaveSharedQuery(Step& step);

// The current call frees a window, and with it the rank's view of what it has queried.
void ForgetQueriedMemory(Step& step);

}  // namespace rmacheck::sim
