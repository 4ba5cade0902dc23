// Illegal calls that the recorder has described, since no field of their events can show the fault.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// Op::kViolation.
void ReportViolation(Step& step);

}  // namespace rmacheck::sim
