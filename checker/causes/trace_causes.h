// The causes of what a trace shows.
#pragma once

#include "checker/predict/check_calls.h"

namespace rmacheck::causes {

// `result` is what CheckCalls made of `trace` with `options`, and has its time.
void FindCausesInTrace(const Trace& trace, const CheckOptions& options, Result& result);

}  // namespace rmacheck::causes
