// Turns a scan into findings with witnesses, and searches other schedules for its candidates.
#pragma once

#include <cstdint>

#include "checker/races/race_scan.h"
#include "checker/result.h"

namespace rmacheck {

struct ScheduleCheck {
  const Trace& trace;
  const Lines& lines;
  const Deadline& deadline;
  std::int64_t work = 0;  // for the search of each possible finding; with 0 there is none
};

Result CheckSchedules(const ScheduleCheck& check, RaceScan scan);

}  // namespace rmacheck
