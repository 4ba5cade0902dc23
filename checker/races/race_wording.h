#pragma once

#include "checker/races/race_detector.h"
#include "sim/core/finding.h"

namespace rmacheck {

// Both sides, the bytes, why nothing orders them, and what to do.
sim::Finding DescribeRace(const sim::State& state, const Race& race);

}  // namespace rmacheck
