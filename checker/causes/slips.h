// Common mistakes that a finding's calls give away.
#pragma once

#include "checker/result.h"

namespace rmacheck::causes {

// Puts advice about the mistake in place of the general one.
void RecogniseSlips(const TraceInfo& info, Result& result);

}  // namespace rmacheck::causes
