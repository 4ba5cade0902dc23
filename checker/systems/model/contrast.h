// Finds a schedule that passes, as near as can be to one that fails.
#pragma once

#include <string>
#include <vector>

#include "checker/systems/model/search.h"

namespace rmacheck::explore {

// Sentences that name the choices in which they differ. None if no such schedule is found soon.
std::vector<std::string> WhatMattered(const Problem& problem, const model::Assumptions& assumptions,
                                      const Counterexample& example);

}  // namespace rmacheck::explore
