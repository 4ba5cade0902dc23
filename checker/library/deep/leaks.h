// The library's own leaks: memory that grows with the program's calls.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "checker/library/deep/outline.h"
#include "checker/result.h"

namespace rmacheck::library {

// One finding for each line of the program.
std::vector<ReportedFinding> FindLeaks(const TraceInfo& info,
                                       std::span<const Retention> retentions);

// The innermost frames of a stack, as far as the program's call from `outer`.
std::string DescribeStack(const Site& site, const Site& outer);

}  // namespace rmacheck::library
