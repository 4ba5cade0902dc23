// Takes out of a path the moves that its finding does not need.
#pragma once

#include "checker/systems/model/search.h"

namespace rmacheck::explore {

// The path ends with the move that makes the finding, and has the earliest choices that still do.
void Shorten(const Problem& problem, const model::Assumptions& assumptions,
             Counterexample& example);

}  // namespace rmacheck::explore
