// One pass over a trace with data, which compares its bytes with those of all legal executions.
#pragma once

#include <vector>

#include <string>
#include "checker/deadline.h"
#include "checker/library/data/corruption.h"
#include "checker/result.h"
#include "traces/trace.h"

namespace rmacheck::bytes {

struct FoldedCorruption {
  Corruption first;  // or the first for which the library is plainly at fault
  std::int64_t count = 0;
};

struct ByteScan {
  std::vector<FoldedCorruption> corruptions;  // one for each set of source lines
  std::int64_t compared = 0;                  // operations
  std::vector<Gap> gaps;
};

// `trace` is a view of Layer::kData.
ByteScan ScanBytes(const Trace& trace, const Deadline& deadline);

// The start of the run, with the bytes that matter. `trace` is a view of Layer::kData.
std::string WriteWitness(const Trace& trace, const Corruption& corruption,
                         const sim::Finding& finding);

}  // namespace rmacheck::bytes
