// Runs a path once more, with real names for all ranks, to say what goes wrong in it.
#pragma once

#include <vector>

#include "checker/result.h"
#include "checker/systems/model/search.h"

namespace rmacheck::explore {

// One finding, or for a leak one for each amount that some rank loses.
std::vector<ReportedFinding> Explain(const Problem& problem, const model::Assumptions& assumptions,
                                     const Counterexample& example);

// "N=3, BUG=1".
std::string DescribeParameters(const model::Program& program);

// Takes out of a path the moves that its finding does not need.
// The path ends with the move that makes the finding, and has the earliest choices that still do.
void Shorten(const Problem& problem, const model::Assumptions& assumptions,
             Counterexample& example);

}  // namespace rmacheck::explore
