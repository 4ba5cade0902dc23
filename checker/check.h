// Checks all that a trace holds: its calls, their bytes, and what the library did inside them.
#pragma once

#include "checker/result.h"
#include "checker/shared_survey.h"
#include "traces/trace.h"

namespace rmacheck {

struct CheckOptions {
  double timeout_seconds = 0;  // 0 is none
  bool other_schedules = true;
  Helpers helpers;  // other processes, which screen Layer::kCalls of the same trace
};

// The result is the same with any number of threads or helpers.
Result Check(const Trace& trace, const CheckOptions& options = {});

}  // namespace rmacheck
