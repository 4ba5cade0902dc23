// The calls that involve no other rank.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// Family::kLocal: packing, local reductions, and the query that shows a rank another's memory.
void EnterLocalCall(Step& step);
void WaitForSharedQuery(const State& state, const Event& event, Wait& wait);
void LeaveSharedQuery(Step& step);

// The current call frees a window, and with it the rank's view of what it has queried.
void ForgetQueriedMemory(Step& step);

// Family::kProgram: the program's own synchronisation, its choices and its faults.
void EnterProgramCall(Step& step);

// Op::kViolation: an illegal call that no field of its own event can show.
void ReportViolation(Step& step);

}  // namespace rmacheck::sim
