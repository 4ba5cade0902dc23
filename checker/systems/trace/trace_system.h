// A budgeted search of a recorded run's other schedules.
#pragma once

#include <functional>

#include "checker/deadline.h"
#include "checker/systems/trace/reordering.h"

namespace rmacheck {

enum class SearchResult : std::uint8_t { kFound, kExhausted, kGaveUp };

// Counts work rather than time, so that a verdict does not depend on the machine.
struct Budget {
  std::int64_t work = 0;
  const Deadline& deadline;
  std::int64_t states = 0;  // visited so far
};

// Visits each state once until `is_goal` accepts one.
SearchResult Search(Reordering start, Budget& budget,
                    const std::function<bool(const Reordering&)>& is_goal);

}  // namespace rmacheck
