// Turns a scan into findings with witnesses, and searches other schedules for its candidates.
#pragma once

#include <cstdint>
#include <functional>

#include "checker/races/race_scan.h"
#include "checker/result.h"

namespace rmacheck {

// For one run among the thousands of a search, which only has to learn whether it shows anything
// new. It is checked on one thread, and leaves to the search the fetches that could see other
// writes.
struct Rerun {
  const Lines& lines;
  std::function<bool(const sim::Finding&)> is_known;  // those are left out
};

struct ScheduleCheck {
  const Trace& trace;
  const Lines& lines;
  const Deadline& deadline;
  std::int64_t work = 0;  // for the search of each possible finding; with 0 there is none
  const Rerun* rerun = nullptr;
};

Result CheckSchedules(const ScheduleCheck& check, RaceScan scan);

}  // namespace rmacheck
