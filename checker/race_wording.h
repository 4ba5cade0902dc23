#pragma once

#include "checker/race_detector.h"
#include "sim/finding.h"

namespace rmacheck {

// Both sides, the bytes, why nothing orders them, and what to do.
sim::Finding DescribeRace(const sim::State& state, const Race& race);

}  // namespace rmacheck
