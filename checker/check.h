// Checks all that a trace holds: its calls, their bytes, and what the library did inside them.
#pragma once

#include "checker/predict/check_calls.h"

namespace rmacheck {

// The result is the same with any number of threads or helpers.
Result Check(const Trace& trace, const CheckOptions& options = {});

}  // namespace rmacheck
