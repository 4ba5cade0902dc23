// The reduction of eager_atomics.h, for a load, a store or an `atomic` block on globals: it is no
// move as long as no other actor's conflicting step could have come first.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

// As TakeStep.
bool TakeStepOnGlobals(Interpreter& vm);
// For each access within a step, and each load of a guard. Throws Restart.
void CheckEagerSteps(Interpreter& vm, const Span& span, bool writes);

}  // namespace rmacheck::model
