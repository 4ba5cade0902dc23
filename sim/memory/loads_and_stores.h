// The program's own loads and stores (rule 22; MPI 4.1, "Semantics and Correctness").
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// Op::kLoad and Op::kStore.
void LoadOrStore(Step& step);

}  // namespace rmacheck::sim
