// Rule 18: ranks that can wait for ever.
#pragma once

#include <optional>
#include <span>

#include "sim/core/machine.h"

namespace rmacheck::sim {

// Where a rank stands. With no call and not ended, it may still do anything.
struct RankStatus {
  const Event* call = nullptr;  // entered and not left
  bool ended = false;           // it has made its last call
};

std::optional<Finding> FindDeadlock(const Machine& machine, std::span<const RankStatus> ranks);

}  // namespace rmacheck::sim
