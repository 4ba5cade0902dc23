// What --data adds to a check.
#pragma once

#include "checker/deadline.h"
#include "checker/result.h"
#include "traces/trace.h"

namespace rmacheck {

// `result` is that of the program's calls. Bytes that one of its errors explains are not reported.
void CheckBytes(const Trace& trace, const Deadline& deadline, Result& result);

}  // namespace rmacheck
