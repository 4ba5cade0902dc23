// The bytes on which a program says that it races on purpose (rule 38).
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// Op::kIntendRaces and Op::kCheckRaces.
void DeclareIntent(Step& step);
// Whether races are intended on all of the range.
bool IsIntended(const State& state, Space space, ByteRange range);
void ForgetIntent(State& state, Space space, ByteRange range);

}  // namespace rmacheck::sim
