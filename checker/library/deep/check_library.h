// What --deep adds to a check.
#pragma once

#include "checker/predict/check_calls.h"

namespace rmacheck {

// `result` is that of the program's calls. What its errors explain is not laid on the library.
void CheckLibrary(const Trace& trace, const CheckOptions& options, Result& result);

}  // namespace rmacheck
