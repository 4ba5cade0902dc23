// Waits and tests on a PE's own words (rule 52; OpenSHMEM 1.5, "Point-To-Point Synchronization
// Routines"). Each is an atomic fetch that conflicts with no write.
#pragma once

#include "sim/core/step.h"

namespace rmacheck::sim {

// For the calls of ReadsOwnWord.
void BeginToReadWord(Step& step);
void WaitForWord(const State& state, const Event& event, Wait& wait);
void FinishReadingWord(Step& step);

}  // namespace rmacheck::sim
