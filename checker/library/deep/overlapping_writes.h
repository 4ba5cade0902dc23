// Aggregators that write the same bytes of a file within one collective call.
#pragma once

#include <vector>

#include "checker/library/deep/outline.h"
#include "checker/result.h"

namespace rmacheck::library {

// Those that neither locks nor the library's own messages keep apart. `view` is of Layer::kLibrary.
std::vector<ReportedFinding> FindOverlappingWrites(const Trace& view, const Outline& outline);

}  // namespace rmacheck::library
