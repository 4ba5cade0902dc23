// Findings in a form that tests can compare.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "checker/check.h"

namespace rmacheck {

// The source lines of a finding's sides.
std::set<int> LinesOf(const Trace& trace, const sim::Finding& finding);
// Its kind and lines, such as "rma-race 3 7".
std::string Label(const Trace& trace, const sim::Finding& finding);
// Whether its witness, read back and checked in its own schedule alone, has the same finding.
bool WitnessReproduces(const Trace& trace, const ReportedFinding& reported);

// The errors of a text trace, such as "predicted rma-race 3 7", sorted. It adds "inconclusive" for
// a fatal gap, and "bad witness" for each that does not reproduce.
std::vector<std::string> ErrorsOf(std::string_view text);

// All that a report would say, to compare with another's.
std::string WholeReport(const Trace& trace, const Result& result);

// As that many processes would.
Result CheckInShares(const Trace& trace, int shares);

}  // namespace rmacheck
