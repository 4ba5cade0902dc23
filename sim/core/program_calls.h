// What a program does besides calling MPI: its own synchronisation, its choices and its faults.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// Family::kProgram.
void EnterProgramCall(Step& step);

}  // namespace rmacheck::sim
