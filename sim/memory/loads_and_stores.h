// The program's own loads and stores, and the order that a recorded load brings (rules 17 and 22).
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// Op::kLoad and Op::kStore.
void LoadOrStore(Step& step);

}  // namespace rmacheck::sim
