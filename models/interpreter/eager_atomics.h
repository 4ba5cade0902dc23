// Partial-order reduction for the search with states. An atomic that its rank waits for lands at
// once, without a move, as long as its call is assumed to be a left mover (Lipton, "Reduction",
// 1975): no other rank's conflicting atomic could have come first. An `await` that the old value
// would not have ended could not. The search checks the assumption as it checks plain accesses for
// races.
#pragma once

#include "models/interpreter/interpreter.h"

namespace rmacheck::model {

// Lands one, if there is any. Throws Restart.
bool LandEagerly(Interpreter& vm);
// For an operation that has begun. Throws Restart if it could have overtaken one of them.
void CheckEagerAtomics(Interpreter& vm, const Pending& pending);
// An operation that is about to land comes after those that wrote what it finds.
void FollowEagerWrites(Interpreter& vm, Pending& pending);

}  // namespace rmacheck::model
