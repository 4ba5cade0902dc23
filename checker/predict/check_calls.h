// Checks the calls of a trace: stream them, then prove what the stream suspects.
#pragma once

#include "checker/predict/schedules.h"
#include "checker/races/sharded_scan.h"
#include "checker/result.h"
#include "traces/trace.h"

namespace rmacheck {

struct CheckOptions {
  double timeout_seconds = 0;  // 0 is none
  bool other_schedules = true;
  Helpers helpers;  // other processes, which screen Layer::kCalls of the same trace
  const Rerun* rerun = nullptr;
  bool causes = false;  // Check also tries repairs
};

inline constexpr const char* kOtherWriters =
    "all schedules in which a fetch gets its value from another write of that value: rmacheck "
    "explore covers those";

Result CheckCalls(const Trace& trace, const CheckOptions& options);

}  // namespace rmacheck
